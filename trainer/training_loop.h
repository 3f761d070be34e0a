#pragma once

#include <optional>
#include <string>

#include "base/reporter.h"
#include "trainer/trainer.h"

namespace quell {

struct LoopOptions {
  int64_t log_every = 100;
  std::optional<int64_t> valid_every;
  std::string remedy = "Lower learning-rate, or add warmup-steps";  ///< For the user, if the run diverges.

  void declare(Settings& settings);
};

/// How the steps since the last entry went.
struct LogEntry {
  int64_t step = 0;
  double epoch = 0;  ///< Passes over the data so far.
  double loss = 0;
  float learning_rate = 0;
  double frames_per_second = 0;  ///< Validation and saving aside.
  double seconds = 0;            ///< Since the first step.
  std::optional<Validation> validation;
};

/// Receives the results of a run.
class RunOutput {
 public:
  virtual ~RunOutput() = default;
  virtual void log(const LogEntry& entry) = 0;
  /// These weights replace any earlier ones: they are the best by validation loss, or without validation the last.
  virtual void keep(Weights weights) = 0;
};

/// The one training loop: takes the steps of the trainer's schedule. Throws an Error if the loss stops being finite.
void run_training(Trainer& trainer, const LoopOptions& options, RunOutput& output, Reporter& reporter);

}  // namespace quell
