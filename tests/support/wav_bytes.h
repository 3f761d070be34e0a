#pragma once

#include <array>
#include <optional>
#include <string>

#include "io/audio_format.h"
#include "tests/support/feature_bytes.h"

namespace quell {

inline std::string riff_chunk(const std::string& id, const std::string& bytes) {
  return id + stored<uint32_t>({static_cast<uint32_t>(bytes.size())}) + bytes + std::string(bytes.size() % 2, '\0');
}

/// The 44 bytes before the samples of a plain WAV file. Without a size, as a program writes them to a pipe.
inline std::string wav_header(const AudioFormat& format, std::optional<uint32_t> data_bytes) {
  constexpr std::array<uint16_t, 9> kTags{1, 1, 1, 1, 1, 3, 3, 7, 6}, kBits{8, 16, 24, 32, 64, 32, 64, 8, 8};
  const auto type = static_cast<size_t>(format.sample_type);
  const auto frame_bytes = static_cast<uint16_t>(format.channels * kBits[type] / 8);
  const std::string coding = stored<uint16_t>({kTags[type], static_cast<uint16_t>(format.channels)}) +
                             stored<int32_t>({format.rate, format.rate * frame_bytes}) +
                             stored<uint16_t>({frame_bytes, kBits[type]});
  return "RIFF" + stored<uint32_t>({data_bytes ? *data_bytes + 36 : UINT32_MAX}) + "WAVE" + riff_chunk("fmt ", coding) +
         "data" + stored<uint32_t>({data_bytes.value_or(UINT32_MAX)});
}

}  // namespace quell
