#pragma once

#include <utility>

#include "trainer/training_loop.h"

namespace quell {

/// Runs the training loop for a job that keeps no log, and gives the weights that it ends with.
inline Weights train_to_end(Trainer& trainer, Reporter& reporter) {
  struct LastWeights final : RunOutput {
    void log(const LogEntry& /*entry*/) override {}
    void keep(Weights kept) override { weights = std::move(kept); }

    Weights weights;
  } output;
  run_training(trainer, {}, output, reporter);
  return std::move(output.weights);
}

}  // namespace quell
