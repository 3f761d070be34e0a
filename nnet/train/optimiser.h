#pragma once

#include <unordered_map>

#include "base/settings.h"
#include "nnet/buffer.h"
#include "nnet/train/learner.h"

namespace quell {

struct OptimiserOptions {
  UpdateRule rule{.kind = OptimiserKind::adamw};
  Schedule schedule;  ///< The run fills in its own length.

  void declare(Settings& settings);
};

/// Momentum SGD or AdamW. It updates each parameter as its gradient is announced.
class Optimiser : public GradientSink {
 public:
  Optimiser(TrainingBackend& backend, const OptimiserOptions& options, std::span<const Parameter> parameters);

  /// Comes between a step's forward and backward passes: sets the rates for the step `*step`, and counts it.
  void begin_updates(int64_t* step);
  void take(const Parameter& parameter) override;
  void take_product(const Parameter& parameter, TensorView error, TensorView input) override;

  const Schedule& schedule() const { return options_.schedule; }

 private:
  struct Moments {
    Tensor momentum, square;
  };

  UpdateTarget target_for(const Parameter& parameter) const;
  UpdateRule rule_for(const Parameter& parameter) const;

  TrainingBackend& backend_;
  OptimiserOptions options_;
  Buffer<StepRates> rates_;
  std::unordered_map<std::string, Moments> moments_;
};

}  // namespace quell
