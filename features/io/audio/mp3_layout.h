#pragma once

#include <cstdint>
#include <span>

#include "features/io/audio/audio_input.h"

namespace quell {

/// What surrounds the frames of an MP3 file.
struct Mp3Layout {
  int64_t leading_tag_bytes = 0;   ///< ID3v2.
  int64_t trailing_tag_bytes = 0;  ///< APE and ID3v1.
  /// Whether a Xing header gives the length. Without one, libsndfile guesses it, and stops at its guess.
  bool states_length = false;
  int bit_rate = 0;  ///< The mean over the first minutes; 0 if unknown.
};

Mp3Layout read_mp3_layout(AudioInput& input, int rate);

/// The bit rates in kbit/s that a frame can have at a sampling rate, in rising order.
std::span<const int> mp3_kilobit_rates(int rate);

}  // namespace quell
