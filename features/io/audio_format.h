#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/limits.h"

namespace quell {

/// How one sample is stored.
enum class SampleType { int8, int16, int24, int32, int64, float32, float64, mu_law, a_law };

/// A piece of metadata that is carried over byte for byte, under the name that it has in a WAV file: "bext" for
/// broadcast information and timecode, "cue " for markers, "id3 " for an ID3 tag, and so on.
struct MetadataChunk {
  std::string id;
  std::string bytes;

  bool operator==(const MetadataChunk&) const = default;
};

/// What a recording is like, apart from its samples: all that a writer needs to make another like it.
struct AudioFormat {
  int rate = 16000;
  int channels = 1;
  SampleType sample_type = SampleType::int16;  ///< Also int16 for a lossy codec.
  uint32_t speaker_mask = 0;                   ///< The channels' places as WAV marks them; 0 if unknown.
  std::string codec;                           ///< By ffmpeg's name, such as "mp3"; may be empty if lossless.
  int bit_rate = 0;                            ///< Of a lossy codec, in bits a second; 0 if unknown.
  std::map<std::string, std::string> tags;     ///< By ffmpeg's names, such as "title".
  std::vector<MetadataChunk> chunks;
  std::filesystem::path source;  ///< The file to copy the picture and chapters from, if ffmpeg read it.
  bool has_video = false;
};

/// The layout of samples that come without a header: interleaved and little-endian.
struct RawFormat {
  SampleType sample_type = SampleType::int16;
  int rate = 0;
  int channels = 0;
};

}  // namespace quell
