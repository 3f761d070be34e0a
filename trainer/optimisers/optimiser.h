#pragma once

#include <optional>

#include "base/settings.h"
#include "nnet/buffer.h"
#include "trainer/learner.h"
#include "trainer/optimisers/muon.h"

namespace quell {

struct OptimiserOptions {
  UpdateRule rule{.kind = OptimiserKind::adamw};
  Schedule schedule;    ///< The run fills in its own length.
  float clip_norm = 0;  ///< 0 for no clipping.

  void declare(Settings& settings);
};

/// Momentum SGD, AdamW or Muon. It updates each parameter as its gradient is announced, unless they have to be clipped,
/// exchanged or orthogonalised first. Then, or if none is announced, it updates all at once.
class Optimiser : public GradientSink {
 public:
  /// With an `exchange`, it follows the mean of all ranks' gradients.
  Optimiser(TrainingBackend& backend, const OptimiserOptions& options, const ParameterSet& parameters,
            GradientExchange* exchange = nullptr);

  /// Comes between a step's forward and backward passes: sets the rates for the step `*step`, and counts it.
  void begin_updates(int64_t* step);
  void take(const Parameter& parameter) override;
  void take_product(const Parameter& parameter, TensorView error, TensorView input) override;
  /// Follows the backward pass and a join.
  void finish_updates();

  const Schedule& schedule() const { return options_.schedule; }

  /// What it remembers of earlier gradients: one or two matrices for each parameter.
  Weights state() const;
  /// Throws an Error that names a matrix which `state` lacks.
  void restore(const Weights& state);

 private:
  bool clips() const { return options_.clip_norm > 0; }
  bool updates_at_once() const { return clips() || exchange_ != nullptr || muon_; }
  void start_exchange(TensorView gradient);

  std::map<std::string, TensorView> state_tensors() const;
  UpdateTarget target_for(const Parameter& parameter) const;
  UpdateRule rule_for(bool is_decayed) const;
  void update_flat_rows(int first, int count, bool is_decayed);

  TrainingBackend& backend_;
  OptimiserOptions options_;
  const ParameterSet& parameters_;
  GradientExchange* exchange_;
  Buffer<StepRates> rates_;
  Tensor momentum_, square_;  ///< Flat, like the parameters.
  std::optional<Muon> muon_;
  bool has_heard_ = false;  ///< Of any gradient, in this step.
};

}  // namespace quell
