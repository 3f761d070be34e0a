#pragma once

#include <cstdint>
#include <vector>

#include "features/io/audio/audio_input.h"

namespace quell {

/// What the page headers of an Ogg file show, and libsndfile does not tell.
struct OggLayout {
  /// Where each of the recordings starts that were joined to make the file, and where the file ends.
  std::vector<int64_t> bounds;
  /// Whether the pages follow each other up to one that is marked as the last.
  bool is_whole = false;
  /// What a Vorbis encoder aimed at, which tells its quality setting better than the real rate does; else 0.
  int nominal_bit_rate = 0;
};

OggLayout read_ogg_layout(AudioInput& input);

}  // namespace quell
