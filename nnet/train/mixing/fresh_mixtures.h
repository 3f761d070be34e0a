#pragma once

#include "nnet/train/mixing/mixer.h"
#include "nnet/train/mixing/mixer_options.h"

namespace quell {

/// What one clip is cut from, among the samples of the mixer's pool. Each tape has at least `shortest_tape` samples.
struct ClipOrigin {
  Segment speech, noise;
  int64_t number = 0;  ///< Among all clips of the run.
};

/// What fresh mixtures are made of, at one rate.
struct Recordings {
  int64_t samples = 0;  ///< The room for them at the start of the mixer's pool, which the caller fills.
  std::function<ClipOrigin(int64_t step, int clip)> origin_of;
  std::vector<std::vector<float>> rooms;  ///< From `aligned_response`; there may be none.
};

int64_t shortest_tape(const MixerOptions& options, int clip_samples);

/// A mixer whose every clip is drawn anew, from the seed and the clip's origin.
Mixer make_fresh_mixer(TrainingBackend& backend, const Framing& framing, ClipShape shape, const Recordings& recordings,
                       const MixerOptions& options, uint64_t seed);

}  // namespace quell
