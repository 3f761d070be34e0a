#include "trainer/trainer.h"

#include <utility>

namespace quell {

Trainer::Trainer(TrainingBackend& backend, Task task, const OptimiserOptions& options, const Team& team)
    : backend_(backend),
      ranks_(team.ranks),
      task_(std::move(task)),
      optimiser_(backend, options, task_.learner->parameters(), team.exchange),
      example_losses_(backend, task_.learner->batch_size()),
      loss_total_(backend, 1),
      replay_step_([this] { queue_step(); }) {
  if (team.exchange == nullptr || team.exchange->can_be_recorded()) replay_step_ = backend.record(replay_step_);
}

void Trainer::queue_step() {
  Learner& learner = *task_.learner;
  task_.dataset->fill(learner.batch(Learner::Mode::training), task_.step.data());
  learner.forward(Learner::Mode::training, example_losses_.data());
  backend_.aside([&] { backend_.add_mean(example_losses_.span(), loss_total_.data()); });
  optimiser_.begin_updates(task_.step.data());
  learner.backward(optimiser_);
  backend_.join();
  optimiser_.finish_updates();
}

void Trainer::step() {
  prepare();
  replay_step_();
  ++steps_done_;
  ++steps_in_total_;
}

LossSum Trainer::loss_sum() { return {ranks_.mean(loss_total_.download(backend_).front()), steps_in_total_}; }

double Trainer::take_mean_loss() {
  const double total = loss_sum().total;
  const double zero = 0;
  loss_total_.upload(backend_, {&zero, 1});
  return total / static_cast<double>(std::exchange(steps_in_total_, 0));
}

std::optional<Validation> Trainer::validate() {
  if (!task_.validator) return std::nullopt;
  return task_.validator->run(*task_.learner);
}

Weights Trainer::weights() {
  Weights weights = task_.fixed_weights;
  for (const Parameter& parameter : task_.learner->parameters()) parameter.store(backend_, weights);
  if (task_.add_measured_weights) task_.add_measured_weights(weights);
  return weights;
}

TrainerState Trainer::state() { return {steps_done_, weights(), optimiser_.state(), loss_sum()}; }

void Trainer::restore(const TrainerState& state) {
  steps_done_ = state.steps_done;
  task_.step.upload(backend_, {&steps_done_, 1});
  optimiser_.restore(state.optimiser);
  loss_total_.upload(backend_, {&state.loss.total, 1});
  steps_in_total_ = state.loss.steps;
}

}  // namespace quell
