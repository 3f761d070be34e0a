#pragma once

#include <string_view>

#include "base/reporter.h"
#include "trainer/trainer.h"

namespace quell {

/// Runs the training loop for a job that keeps no log, and gives the weights that it ends with. If it diverges, the
/// Error says to lower the setting `rate_name`.
Weights train_to_end(Trainer& trainer, std::string_view rate_name, Reporter& reporter);

}  // namespace quell
