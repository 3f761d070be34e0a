#pragma once

#include <vector>

#include "trainer/frame_pairs.h"
#include "trainer/task.h"
#include "trainer/train_config.h"

namespace quell {

/// A dense network that learns from fixed pairs, normalised by the statistics of `training`. `validation` may be empty.
/// Pre-training, if the configuration has any, is done here.
Task make_dense_task(TrainingBackend& backend, const TrainConfig& config, std::vector<FramePair> training,
                     std::vector<FramePair> validation, ThreadPool& pool, Reporter& reporter);

}  // namespace quell
