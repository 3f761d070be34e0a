#pragma once

#include <functional>
#include <optional>

#include "trainer/optimisers/optimiser.h"
#include "trainer/ranks/team.h"
#include "trainer/task.h"

namespace quell {

/// The losses of the steps whose mean has not been taken yet.
struct LossSum {
  double total = 0;
  int64_t steps = 0;
};

/// All that the next step depends on. The examples, dropout and the learning rate follow from the count of steps.
struct TrainerState {
  int64_t steps_done = 0;
  Weights weights;
  Weights optimiser;
  LossSum loss;
};

/// Takes a task's steps. A whole step, from gathering the batch to the last update, is recorded once and replayed, so
/// the host neither copies nor waits between steps. Each rank has a trainer, and all take their steps, losses and
/// states together.
class Trainer {
 public:
  Trainer(TrainingBackend& backend, Task task, const OptimiserOptions& options, const Team& team = {});

  const Ranks& ranks() const { return ranks_; }
  const Schedule& schedule() const { return optimiser_.schedule(); }
  int64_t steps_done() const { return steps_done_; }
  int64_t frames_per_step() const {
    return int64_t{task_.learner->batch_size()} * task_.frames_per_example * ranks_.count();
  }

  /// Waits for the next step's data, which that step would otherwise do.
  void prepare() { task_.dataset->prepare(steps_done_); }
  /// Starts the next step. The functions below wait for it.
  void step();

  LossSum loss_sum();
  /// The mean loss of the steps since the last call.
  double take_mean_loss();
  /// Empty if the task has no held-out data.
  std::optional<Validation> validate();
  /// All of the model's arrays, as they are now.
  Weights weights();

  TrainerState state();
  /// Goes on from `state`. The task must have been made with its weights as the first ones.
  void restore(const TrainerState& state);

 private:
  void queue_step();

  TrainingBackend& backend_;
  const Ranks& ranks_;
  Task task_;
  Optimiser optimiser_;
  Buffer<float> example_losses_;
  Buffer<double> loss_total_;
  std::function<void()> replay_step_;
  int64_t steps_done_ = 0;
  int64_t steps_in_total_ = 0;
};

}  // namespace quell
