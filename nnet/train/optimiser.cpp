#include "nnet/train/optimiser.h"

namespace quell {

void OptimiserOptions::declare(Settings& settings) {
  settings.section("Optimiser");
  settings.add_choice("optimiser", rule.kind, {{"adamw", OptimiserKind::adamw}, {"sgd", OptimiserKind::sgd}},
                      "AdamW, or SGD with momentum");
  settings.add("momentum", rule.momentum, {0, 0.9999}, "SGD's momentum, or AdamW's beta1");
  settings.add("beta2", rule.beta2, {0, 0.99999}, "AdamW's beta2");
  settings.add("weight-decay", rule.weight_decay, {0, 10}, "pulls weights, but not biases, towards zero");
  settings.add("learning-rate", schedule.peak_rate, {0, 1e30}, "the highest rate of the run");
  settings.add("warmup-steps", schedule.warmup_steps, {0, 1e12}, "steps over which the rate rises from zero");
  settings.add("hold-epochs", schedule.hold_epochs, {0, 1e9}, "epochs before the decay starts");
  settings.add("decay", schedule.decay, {0, 1}, "the factor on the rate at each later epoch");
  settings.add("cooldown", schedule.cooldown, {0, 1}, "the last share of the run, over which the rate falls to zero");
}

Optimiser::Optimiser(TrainingBackend& backend, const OptimiserOptions& options, std::span<const Parameter> parameters)
    : backend_(backend), options_(options), rates_(backend, 1) {
  options_.rule.rates = rates_.data();
  for (const Parameter& parameter : parameters) {
    const TensorView shape = parameter.master();
    Moments& moments = moments_[parameter.name()];
    moments.momentum = Tensor(backend, shape.rows, shape.cols);
    if (options.rule.kind == OptimiserKind::adamw) moments.square = Tensor(backend, shape.rows, shape.cols);
  }
}

void Optimiser::begin_updates(int64_t* step) {
  backend_.advance(options_.schedule, options_.rule, rates_.data(), step);
}

void Optimiser::take(const Parameter& parameter) {
  backend_.update(target_for(parameter), parameter.gradient(), rule_for(parameter));
}

void Optimiser::take_product(const Parameter& parameter, TensorView error, TensorView input) {
  backend_.update_by_product(target_for(parameter), error, input, parameter.gradient(), rule_for(parameter));
}

UpdateTarget Optimiser::target_for(const Parameter& parameter) const {
  const Moments& moments = moments_.at(parameter.name());
  return {parameter.master(), parameter.rounded(), moments.momentum, moments.square};
}

UpdateRule Optimiser::rule_for(const Parameter& parameter) const {
  UpdateRule rule = options_.rule;
  if (!parameter.is_decayed()) rule.weight_decay = 0;
  return rule;
}

}  // namespace quell
