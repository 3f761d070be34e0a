#pragma once

#include <cmath>

#include "nnet/tensor_view.h"
#include "trainer/optimisers/schedule.h"

namespace quell {

enum class OptimiserKind {
  sgd,
  adamw,
  muon,  ///< The Optimiser makes this from the other two: back ends update only by those.
};

/// The factors of an update that change from step to step. They live on the device, so that a recorded step replays
/// without the host.
struct StepRates {
  float rate = 0;
  float mean_correction = 1;  ///< AdamW's factors against the bias of its running means towards zero.
  float square_correction = 1;
};

/// How a gradient changes a weight.
struct UpdateRule {
  OptimiserKind kind = OptimiserKind::sgd;
  float momentum = 0.9F;  ///< Also AdamW's beta1.
  float beta2 = 0.99F;
  float weight_decay = 0;
  const StepRates* rates = nullptr;  ///< On the device.

  QUELL_HOST_DEVICE StepRates rates_at(const Schedule& schedule, int64_t step) const {
    if (kind == OptimiserKind::sgd) return {schedule.rate_at(step)};
    const auto updates = static_cast<double>(step + 1);
    return {schedule.rate_at(step), static_cast<float>(1 / (1 - pow(double{momentum}, updates))),
            static_cast<float>(1 / (1 - pow(double{beta2}, updates)))};
  }

  QUELL_HOST_DEVICE void sgd(const StepRates& now, float gradient, float& weight, float& velocity) const {
    velocity = momentum * velocity - now.rate * (gradient + weight_decay * weight);
    weight += velocity;
  }

  QUELL_HOST_DEVICE void adamw(const StepRates& now, float gradient, float& weight, float& mean, float& square) const {
    constexpr float kEpsilon = 1e-8F;
    mean = momentum * mean + (1 - momentum) * gradient;
    square = beta2 * square + (1 - beta2) * gradient * gradient;
    const float direction = mean * now.mean_correction / (sqrtf(square * now.square_correction) + kEpsilon);
    weight -= now.rate * (direction + weight_decay * weight);
  }
};

/// The factor that brings a gradient's norm down to `limit`.
QUELL_HOST_DEVICE inline float clip_factor(float norm, float limit) { return norm > limit ? limit / norm : 1; }

/// The tensors that one update changes, all of one shape.
struct UpdateTarget {
  TensorView weights;   ///< The fp32 master.
  TensorView rounded;   ///< Its bf16 copy; without data if there is none.
  TensorView momentum;  ///< SGD's velocity, or AdamW's mean gradient.
  TensorView square;    ///< AdamW's mean squared gradient.
};

}  // namespace quell
