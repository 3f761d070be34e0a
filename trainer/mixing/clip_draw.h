#pragma once

#include "trainer/mixing/dynamic_mixing.h"

namespace quell {

/// What all clips of a run are drawn from, besides the corpus. Segments are among the pool's samples.
struct Palette {
  MixerOptions options;
  Framing framing;
  int samples = 0;
  double window_energy = 0;  ///< A bin's mean power over a sample's.
  Segment white_noise, sine;
  std::vector<Segment> hums, rooms;
};

/// Makes the random choices of one clip.
MixPlan draw_clip(const Palette& palette, const ClipOrigin& origin, uint64_t seed);

}  // namespace quell
