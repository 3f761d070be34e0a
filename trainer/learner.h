#pragma once

#include <string>

#include "trainer/parameter.h"
#include "trainer/training_backend.h"

namespace quell {

/// Where a dataset puts the examples of one step.
struct Batch {
  TensorView input;
  TensorView target;
  Dropout input_dropout;  ///< For the dataset to apply, which spares a pass over the input.
};

/// Hears of each gradient as soon as the backward pass has finished with its parameter.
class GradientSink {
 public:
  virtual ~GradientSink() = default;

  /// The gradient is in `parameter.gradient()`.
  virtual void take(const Parameter& parameter) = 0;
  /// The gradient is error' * input. It is left to the sink, which may never need to store it.
  virtual void take_product(const Parameter& parameter, TensorView error, TensorView input) = 0;
};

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

/// A network in training together with its loss. It knows nothing of datasets or optimisers.
class Learner {
 public:
  virtual ~Learner() = default;

  enum class Mode { training, validation };

  virtual int batch_size() const = 0;
  virtual const ParameterSet& parameters() const = 0;
  virtual Batch batch(Mode mode) const = 0;

  /// For the user, if its layers may have fused kernels: which have, and why others have not.
  virtual std::string describe_fusion() const { return {}; }

  /// Runs the batch forward, and writes the loss of each example to the device's memory.
  virtual void forward(Mode mode, float* losses) = 0;
  /// Follows a training `forward`. The gradients are those of the batch's mean loss, and may be finished aside.
  /// Either all are announced, or none: those are left in their parameters.
  virtual void backward(GradientSink& sink) = 0;
};

}  // namespace quell
