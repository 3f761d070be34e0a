#pragma once

#include <algorithm>

#include "nnet/activation.h"
#include "nnet/dense/dense_outputs.h"
#include "nnet/tensor_view.h"

namespace quell {

/// The weighted loss of one part of a layer's outputs, and its derivative.
struct PartLoss {
  OutputPart part;
  TensorView output;            ///< fp32, before the part's activation.
  TensorView target;            ///< fp32. The part's targets start at the same column as its outputs.
  TensorView error;             ///< The part's columns get the derivative of the batch's mean loss.
  float* row_losses = nullptr;  ///< The part that starts at column 0 sets each row's loss, and the others add to it.

  struct Term {
    float loss, derivative;
  };

  /// What one output adds. Only classes need `log_sum`, the logarithm of the sum of the part's exponentials.
  QUELL_HOST_DEVICE Term term(int row, int col, float log_sum) const {
    const float value = output.floats(row)[col];
    const float scale = part.weight / static_cast<float>(output.rows);
    if (part.kind == OutputPart::Kind::classes) {
      const float wanted = col - part.first == static_cast<int>(target.floats(row)[part.first]) ? 1.0F : 0.0F;
      return {part.weight * wanted * (log_sum - value), scale * (expf(value - log_sum) - wanted)};
    }
    const Activation activation = part.kind == OutputPart::Kind::shares ? Activation::sigmoid : Activation::linear;
    const float estimate = activated(activation, value);
    const float difference = estimate - target.floats(row)[col];
    return {part.weight * difference * difference,
            2 * scale * difference * activation_derivative(activation, estimate)};
  }

  QUELL_HOST_DEVICE void record(int row, float loss) const {
    row_losses[row] = part.first == 0 ? loss : row_losses[row] + loss;
  }

  void require_shapes() const {
    require_shape(output, output.rows, std::max(output.cols, part.first + part.count), "an output");
    require_shape(target, output.rows, std::max(target.cols, part.first + part.target_count()), "a target");
    require_shape(error, output.rows, output.cols, "an output error");
  }
};

}  // namespace quell
