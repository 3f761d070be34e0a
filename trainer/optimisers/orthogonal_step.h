#pragma once

#include <algorithm>
#include <cmath>

#include "nnet/tensor_view.h"

namespace quell {

/// The heart of Muon (Jordan et al., 2024), for one matrix: adds the gradient to the momentum, and replaces it by
/// Nesterov's direction with all its singular values brought near one size. So rare features learn as fast as common
/// ones.
struct OrthogonalStep {
  /// The polynomial a s + b s^3 + c s^5, applied this many times, takes singular values from 0.002 on to about 1.
  static constexpr int kIterations = 5;
  static constexpr float kA = 3.4445F, kB = -4.775F, kC = 2.0315F;
  /// A direction is divided by its norm, or by this if that is less.
  static constexpr float kLeastNorm = 1e-12F;

  TensorView gradient, momentum;  ///< fp32.

  // Scratch in the precision of products: two with the gradient's shape, and two squares of its shorter side.
  TensorView direction, correction;
  TensorView gram, polynomial;

  /// Makes the step as large as AdamW's usually is, so that the two can share a rate (Liu et al., 2025).
  float final_scale() const { return 0.2F * std::sqrt(static_cast<float>(std::max(gradient.rows, gradient.cols))); }
};

}  // namespace quell
