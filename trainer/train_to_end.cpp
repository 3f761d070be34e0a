#include "trainer/train_to_end.h"

#include <utility>

#include "trainer/training_loop.h"

namespace quell {

Weights train_to_end(Trainer& trainer, std::string_view rate_name, Reporter& reporter) {
  LastWeights output;
  run_training(trainer, {.remedy = "Lower " + std::string(rate_name)}, output, reporter);
  return std::move(output.weights);
}

}  // namespace quell
