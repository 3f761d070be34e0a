#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "base/reporter.h"
#include "trainer/trainer.h"

namespace quell {

struct LoopOptions {
  int64_t log_every = 100;
  std::optional<int64_t> valid_every;
  std::optional<int64_t> checkpoint_every;
  /// Whether the first weights compete with the trained ones for the best.
  bool validates_start = false;
  std::string remedy = "Lower learning-rate, or add warmup-steps";  ///< For the user, if the run diverges.

  void declare(Settings& settings);
};

/// How the steps since the last entry went. One for step 0 has only a validation.
struct LogEntry {
  int64_t step = 0;
  double epoch = 0;  ///< Passes over the data so far.
  double loss = 0;
  float learning_rate = 0;
  double frames_per_second = 0;  ///< Validation and saving aside.
  double seconds = 0;            ///< Since the first step, without the time for which the run was stopped.
  std::optional<Validation> validation;
  Weights validated_weights;  ///< Empty without that.
};

/// Receives the results of a run.
class RunOutput {
 public:
  virtual ~RunOutput() = default;
  virtual void log(const LogEntry& entry) = 0;
  /// These weights replace any earlier ones: they are the best by validation loss, or without validation the last.
  virtual void keep(Weights weights) = 0;
};

/// For a run that writes nothing.
struct LastWeights final : RunOutput {
  void log(const LogEntry& /*entry*/) override {}
  void keep(Weights kept) override { weights = std::move(kept); }

  Weights weights;
};

/// What the loop remembers of the steps so far.
struct RunRecord {
  double seconds = 0;
  std::optional<double> best_loss;  ///< In validation.
  std::optional<int64_t> best_step;
};

/// Lets a run stop and go on. A job that cannot leaves it empty.
struct Checkpointing {
  std::optional<RunRecord> resumed;  ///< That of the checkpoint to which the trainer was restored.
  /// Called before a new run's first step, at intervals, and after the last step. All that it gets is finite.
  std::function<void(TrainerState, const RunRecord&)> save;
  /// Asked after each step.
  std::function<bool()> should_stop;
};

/// The one training loop: takes the steps that are left of the trainer's schedule, unless it is stopped. Throws an
/// Error if the loss stops being finite.
RunRecord run_training(Trainer& trainer, const LoopOptions& options, RunOutput& output, Reporter& reporter,
                       const Checkpointing& checkpointing = {});

}  // namespace quell
