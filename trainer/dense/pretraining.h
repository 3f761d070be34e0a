#pragma once

#include <memory>

#include "trainer/dense/frame_dataset.h"
#include "trainer/train_config.h"

namespace quell {

/// Replaces the hidden layers in `weights` with a stack of restricted Boltzmann machines, trained on the corpus's
/// inputs one after another from the bottom.
void pretrain(TaskContext& context, const TrainConfig& config, const std::shared_ptr<FramePool>& corpus,
              Weights& weights);

}  // namespace quell
