#pragma once

#include "trainer/train_config.h"

namespace quell {

struct StepTiming {
  double seconds = 0;
  int64_t frames = 0;
};

/// Times the steps that `quell train` takes, on a corpus of `corpus_frames` random frames: the median of five runs.
/// Unless `draws_batches`, every step has the first one's batch.
StepTiming time_training_step(const Device& device, const TrainConfig& config, int64_t corpus_frames,
                              bool draws_batches, int threads);

}  // namespace quell
