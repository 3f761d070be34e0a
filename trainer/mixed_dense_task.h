#pragma once

#include "nnet/train/mixing/fresh_mixtures.h"
#include "trainer/dense_task.h"

namespace quell {

/// A dense network that learns from fresh mixtures, normalised by the statistics of the first few. An epoch has as many
/// examples as the speech has frames. `validation` may be empty.
Task make_mixed_dense_task(TrainingBackend& backend, const TrainConfig& config, MixCorpus training,
                           std::vector<FramePair> validation, ThreadPool& pool, Reporter& reporter);

}  // namespace quell
