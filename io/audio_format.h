#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "base/limits.h"

namespace quell {

enum class SampleType { int8, int16, int24, int32, int64, float32, float64, mu_law, a_law };

/// What a sound track is like, apart from its samples: all that a writer needs to make another like it.
struct AudioFormat {
  int rate = 16000;
  int channels = 1;
  SampleType sample_type = SampleType::int16;  ///< Also int16 for a lossy codec.
  uint64_t speaker_mask = 0;                   ///< The channels' places as WAV marks them; 0 if unknown.
  std::string codec;                           ///< By libav's name, such as "mp3"; may be empty if lossless.
  int bit_rate = 0;                            ///< Of a lossy codec, in bits a second; 0 if unknown.
  bool is_lossless = true;
  std::map<std::string, std::string> tags;  ///< By libav's names, such as "title". Only libav reads them.
  std::multiset<std::string> contents;      ///< What else the file holds, in words for a message.
  std::filesystem::path source;             ///< The file to copy that from; empty for a pipe.
  int track = 0, tracks = 1;                ///< Its place among the file's sound tracks, and their number.
  double start_seconds = 0;                 ///< The time of its first sample on the file's clock.
  double seconds = 0;                       ///< The length that the file claims, which may be wrong; 0 if unknown.
};

/// The layout of samples that come without a header: interleaved and little-endian.
struct RawFormat {
  SampleType sample_type = SampleType::int16;
  int rate = 0, channels = 0;
};

}  // namespace quell
