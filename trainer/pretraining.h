#pragma once

#include <memory>

#include "trainer/frame_corpus.h"
#include "trainer/train_config.h"

namespace quell {

/// Replaces the hidden layers in `weights` with a stack of restricted Boltzmann machines, trained on the corpus's
/// inputs one after another from the bottom.
void pretrain(TrainingBackend& backend, const TrainConfig& config, const std::shared_ptr<const FrameCorpus>& corpus,
              Weights& weights, Reporter& reporter);

}  // namespace quell
