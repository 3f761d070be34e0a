#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "features/io/audio/audio_input.h"
#include "features/io/audio_format.h"

namespace quell {

/// What comes before the samples of a WAV or RF64 file.
struct WavHeader {
  AudioFormat format;
  /// False for a compressed coding, such as ADPCM, which `format.sample_type` cannot describe.
  bool has_plain_samples = true;
  /// Empty where the header holds a stand-in, as it does when written to a pipe.
  std::optional<int64_t> data_bytes;
};

/// Whether a little-endian WAV or RF64 header is next.
bool is_at_wav_header(AudioInput& input);
/// Reads up to the first sample, without going back.
WavHeader read_wav_header(AudioInput& input);

/// What RF64 adds to a header, for sizes of 64 bits.
constexpr int kRf64ExtraBytes = 36;

/// All that comes before `data_bytes` of samples. Its length depends only on `format` and `is_rf64`.
std::string wav_header(const AudioFormat& format, std::optional<int64_t> data_bytes, bool is_rf64 = false);

}  // namespace quell
