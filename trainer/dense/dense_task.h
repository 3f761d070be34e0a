#pragma once

#include <vector>

#include "trainer/data/frame_pairs.h"
#include "trainer/task.h"
#include "trainer/train_config.h"

namespace quell {

/// A dense network that learns from fixed pairs. It is normalised by their statistics or, unless every rank holds all
/// of them, by those of a sample. `validation` may be empty. Pre-training, if the configuration has any, is done here.
Task make_dense_task(TaskContext& context, const TrainConfig& config, Corpus<FramePair> training,
                     std::vector<FramePair> validation);

}  // namespace quell
