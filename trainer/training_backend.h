#pragma once

#include "nnet/backend.h"
#include "trainer/dense/unit_sampler.h"
#include "trainer/losses/part_loss.h"
#include "trainer/optimisers/orthogonal_step.h"
#include "trainer/optimisers/update_rule.h"
#include "trainer/ranks/gradient_exchange.h"
#include "trainer/stft_job.h"

namespace quell {

struct TeamJob;

/// The mean squared error of a batch, and its derivative.
struct SquaredError {
  TensorView output;  ///< fp32, after `activation`.
  TensorView target;  ///< fp32.
  Activation activation = Activation::linear;
  TensorView error;             ///< Gets the derivative of the batch's mean loss, taken before the activation.
  float* row_losses = nullptr;  ///< Gets each row's mean squared error.

  QUELL_HOST_DEVICE float derivative(float estimate, float wanted) const {
    const float scale = 2.0F / (static_cast<float>(output.rows) * static_cast<float>(output.cols));
    return scale * (estimate - wanted) * activation_derivative(activation, estimate);
  }

  void require_shapes() const {
    require_shape(target, output.rows, output.cols, "a target");
    require_shape(error, output.rows, output.cols, "an output error");
  }
};

/// What a layer gave in the forward pass, which its derivative is found from.
struct SavedOutput {
  TensorView values;
  Activation activation = Activation::linear;
  Dropout dropout;
};

/// A back end that can also find gradients and update weights. Every sum has a fixed order, so that a run repeats to
/// the bit.
class TrainingBackend : public virtual Backend {
 public:
  /// Returns a function that does the operations of `work` each time that it is called. `work` may not allocate,
  /// copy or wait, and what changes between calls must be in the device's memory.
  virtual std::function<void()> record(std::function<void()> work) = 0;
  /// The operations of `work` follow all earlier ones of the main sequence, but may overlap later ones, and those of
  /// other calls, until `join`.
  virtual void aside(const std::function<void()>& work) = 0;
  virtual void join() = 0;
  /// The same for long work that `join` does not wait for: only `await_background` and the end of a recording do.
  virtual void in_background(const std::function<void()>& work) = 0;
  virtual void await_background() = 0;
  /// Connects to the devices of the other ranks, which all call this together. Null if this kind has no such link.
  virtual std::unique_ptr<GradientExchange> link_devices(const Ranks& /*ranks*/) { return nullptr; }

  /// c = a * b
  virtual void multiply_nn(TensorView a, TensorView b, TensorView c) = 0;
  /// c = a' * b
  virtual void multiply_tn(TensorView a, TensorView b, TensorView c) = 0;
  virtual void squared_error(const SquaredError& loss) = 0;
  virtual void part_loss(const PartLoss& loss) = 0;
  /// Each state is 1 with its probability, and else 0.
  virtual void sample_units(TensorView probabilities, const UnitSampler& sampler, TensorView states) = 0;
  /// to = factor * from + kept * to. If `kept` is 0, `to` is not read.
  virtual void add_scaled(TensorView from, float factor, TensorView to, float kept) = 0;
  /// Takes `error` from after a layer's activation and dropout to before them.
  virtual void activate_backward(TensorView error, const SavedOutput& output) = 0;
  /// `sums` is one fp32 row.
  virtual void column_sums(TensorView x, TensorView sums) = 0;
  /// Adds the mean of `values` to `*total`.
  virtual void add_mean(std::span<const float> values, double* total) = 0;
  /// Sets `*rates` for the step `*step`, then counts that step.
  virtual void advance(const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step) = 0;
  /// `gradient` is fp32.
  virtual void update(const UpdateTarget& target, TensorView gradient, const UpdateRule& rule) = 0;
  /// Scales fp32 values down, if need be, so that the root of the sum of their squares is at most `limit`.
  virtual void clip_norm(TensorView gradients, float limit) = 0;

  /// The derivative of one operation of a graph, other than a product or a sum.
  virtual void backward(const Operation& operation, const OpCall& call, const OpGradients& gradients) = 0;

  virtual void analyse(const StftJob& job) = 0;
  /// By overlap-add, at half overlap.
  virtual void synthesise(const StftJob& job) = 0;
  virtual void run(const TeamJob& job) = 0;

  // These are defined by the above, and a back end may do each in one kernel.

  /// Takes `error` back through a layer's weights, and through the activation of the layer below. Returns a tensor with
  /// the column sums of `error_below`: itself, or `strip_sums` if a fused kernel has filled that on its way.
  virtual TensorView dense_backward(TensorView error, TensorView weights, const SavedOutput& below,
                                    TensorView error_below, TensorView /*strip_sums*/) {
    multiply_nn(error, weights, error_below);
    activate_backward(error_below, below);
    return error_below;
  }
  /// `strip_sums` has one fp32 row for each strip of this many rows.
  static constexpr int kStripRows = 16;

  /// Updates by the gradient error' * input. `scratch` has the weights' shape; a fused kernel leaves it alone.
  virtual void update_by_product(const UpdateTarget& target, TensorView error, TensorView input, TensorView scratch,
                                 const UpdateRule& rule) {
    multiply_tn(error, input, scratch);
    update(target, scratch, rule);
  }

  virtual void orthogonalise(std::span<const OrthogonalStep> steps, float momentum);
};

}  // namespace quell
