#pragma once

#include "nnet/train/mixing/mixer.h"
#include "nnet/train/mixing/mixer_options.h"

namespace quell {

/// What fresh mixtures are made of, at one rate.
struct MixCorpus {
  Tape speech, noise;
  std::vector<std::vector<float>> rooms;  ///< From `aligned_response`; there may be none.

  int64_t speech_samples() const;
};

/// A mixer whose every clip is drawn anew, from the seed, the step and the clip's place in the batch.
Mixer make_fresh_mixer(TrainingBackend& backend, const Framing& framing, ClipShape shape, MixCorpus corpus,
                       const MixerOptions& options, uint64_t seed);

}  // namespace quell
