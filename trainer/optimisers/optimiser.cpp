#include "trainer/optimisers/optimiser.h"

namespace quell {

void OptimiserOptions::declare(Settings& settings) {
  settings.section("Optimiser");
  settings.add_choice("optimiser", rule.kind,
                      {{"adamw", OptimiserKind::adamw}, {"muon", OptimiserKind::muon}, {"sgd", OptimiserKind::sgd}},
                      "AdamW; Muon for hidden layers' weights, with AdamW for the rest; or SGD with momentum");
  settings.add("momentum", rule.momentum, {0, 0.9999}, "the momentum of SGD or Muon, and AdamW's beta1");
  settings.add("beta2", rule.beta2, {0, 0.99999}, "AdamW's beta2");
  settings.add("weight-decay", rule.weight_decay, {0, 10}, "pulls weights, but not biases, towards zero");
  settings.add("learning-rate", schedule.peak_rate, {0, 1e30}, "the highest rate of the run");
  settings.add("warmup-steps", schedule.warmup_steps, {0, 1e12}, "steps over which the rate rises from zero");
  settings.add("hold-epochs", schedule.hold_epochs, {0, 1e9}, "epochs before the decay starts");
  settings.add("decay", schedule.decay, {0, 1}, "the factor on the rate at each later epoch");
  settings.add("cooldown", schedule.cooldown, {0, 1}, "the last share of the run, over which the rate falls to zero");
  settings.add("clip-norm", clip_norm, {0, 1e30}, "the largest norm of the whole gradient; 0 for no limit");
}

Optimiser::Optimiser(TrainingBackend& backend, const OptimiserOptions& options, const ParameterSet& parameters,
                     GradientExchange* exchange)
    : backend_(backend), options_(options), parameters_(parameters), exchange_(exchange), rates_(backend, 1) {
  options_.rule.rates = rates_.data();
  const TensorView flat = parameters.masters();
  momentum_ = Tensor(backend, flat.rows, flat.cols);
  if (options.rule.kind != OptimiserKind::sgd) square_ = Tensor(backend, flat.rows, flat.cols);
  if (options.rule.kind == OptimiserKind::muon) {
    options_.rule.kind = OptimiserKind::adamw;
    if (parameters.hidden_rows() > 0) muon_.emplace(backend, parameters, momentum_);
  }
}

void Optimiser::begin_updates(int64_t* step) {
  backend_.advance(options_.schedule, options_.rule, rates_.data(), step);
  has_heard_ = false;
}

void Optimiser::take(const Parameter& parameter) {
  has_heard_ = true;
  if (updates_at_once()) {
    start_exchange(parameter.gradient());
  } else {
    backend_.update(target_for(parameter), parameter.gradient(), rule_for(parameter.is_decayed()));
  }
}

void Optimiser::take_product(const Parameter& parameter, TensorView error, TensorView input) {
  has_heard_ = true;
  if (updates_at_once()) {
    backend_.multiply_tn(error, input, parameter.gradient());
    start_exchange(parameter.gradient());
  } else {
    backend_.update_by_product(target_for(parameter), error, input, parameter.gradient(),
                               rule_for(parameter.is_decayed()));
  }
}

void Optimiser::start_exchange(TensorView gradient) {
  if (exchange_ != nullptr) exchange_->start({gradient.floats(), gradient.floats(gradient.rows)});
}

void Optimiser::finish_updates() {
  if (has_heard_ && !updates_at_once()) return;
  if (!has_heard_) start_exchange(parameters_.gradients());
  if (exchange_ != nullptr) exchange_->finish();
  if (clips()) backend_.clip_norm(parameters_.gradients(), options_.clip_norm);
  const int decayed = parameters_.decayed_rows();
  const int first = muon_ ? parameters_.hidden_rows() : 0;
  if (muon_) muon_->update(options_.rule);
  update_flat_rows(first, decayed - first, true);
  update_flat_rows(decayed, parameters_.masters().rows - decayed, false);
}

void Optimiser::update_flat_rows(int first, int count, bool is_decayed) {
  if (count == 0) return;
  const auto part = [&](TensorView flat) { return flat.rows_from(first).first_rows(count); };
  backend_.update({part(parameters_.masters()), part(parameters_.rounded()), part(momentum_), part(square_)},
                  part(parameters_.gradients()), rule_for(is_decayed));
}

Weights Optimiser::state() const {
  Weights state;
  for (const auto& [name, tensor] : state_tensors()) state.set_matrix(name, download(backend_, tensor));
  return state;
}

void Optimiser::restore(const Weights& state) {
  for (const auto& [name, tensor] : state_tensors()) {
    upload(backend_, state.matrix(name, {tensor.rows, tensor.cols}), tensor);
  }
}

std::map<std::string, TensorView> Optimiser::state_tensors() const {
  std::map<std::string, TensorView> tensors;
  for (const Parameter& parameter : parameters_) {
    const UpdateTarget target = target_for(parameter);
    tensors["momentum/" + parameter.name()] = target.momentum;
    if (target.square.data != nullptr) tensors["square/" + parameter.name()] = target.square;
  }
  return tensors;
}

UpdateTarget Optimiser::target_for(const Parameter& parameter) const {
  return {parameter.master(), parameter.rounded(), parameter.within(momentum_), parameter.within(square_)};
}

UpdateRule Optimiser::rule_for(bool is_decayed) const {
  UpdateRule rule = options_.rule;
  if (!is_decayed) rule.weight_decay = 0;
  return rule;
}

}  // namespace quell
