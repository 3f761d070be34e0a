#pragma once

#include <functional>
#include <optional>

#include "nnet/train/optimiser.h"
#include "trainer/task.h"

namespace quell {

/// Takes a task's steps. A whole step, from gathering the batch to the last update, is recorded once and replayed, so
/// the host neither copies nor waits between steps.
class Trainer {
 public:
  Trainer(TrainingBackend& backend, Task task, const OptimiserOptions& options);

  const Schedule& schedule() const { return optimiser_.schedule(); }
  int64_t steps_done() const { return steps_done_; }
  int64_t frames_per_step() const { return int64_t{task_.learner->batch_size()} * task_.frames_per_example; }

  /// Starts the next step. The functions below wait for it.
  void step();

  /// The mean loss of the steps since the last call.
  double take_mean_loss();
  /// Empty if the task has no held-out data.
  std::optional<Validation> validate();
  /// All of the model's arrays, as they are now.
  Weights weights();

 private:
  void queue_step();

  TrainingBackend& backend_;
  Task task_;
  Optimiser optimiser_;
  Buffer<float> example_losses_;
  Buffer<double> loss_total_;
  std::function<void()> replay_step_;
  int64_t steps_done_ = 0;
  int64_t steps_in_total_ = 0;
};

}  // namespace quell
