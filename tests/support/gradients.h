#pragma once

#include "nnet/train/learner.h"

namespace quell {

/// Leaves every gradient in its parameter and changes no weight.
class GradientKeeper final : public GradientSink {
 public:
  explicit GradientKeeper(TrainingBackend& backend) : backend_(backend) {}

  void take(const Parameter& /*parameter*/) override {}
  void take_product(const Parameter& parameter, TensorView error, TensorView input) override {
    backend_.multiply_tn(error, input, parameter.gradient());
  }

 private:
  TrainingBackend& backend_;
};

/// Checks each parameter's gradient for the batch that the learner holds against central differences of the loss,
/// along the gradient itself and along random directions. The learner is in fp32.
void expect_gradients_match_finite_differences(TrainingBackend& backend, Learner& learner);

}  // namespace quell
