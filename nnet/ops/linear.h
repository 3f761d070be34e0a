#pragma once

#include "nnet/ops/operation.h"

namespace quell {

class Backend;

/// x * weight' + bias. It is made of a back end's matrix products, so it needs no kernel of its own, and its derivative
/// is the backward pass's, which may merge it with an update.
struct Linear : OperationBase {
  int outputs = 0;
  // The operations that follow it, once the layer has merged them in.
  Activation activation = Activation::linear;
  Dropout dropout;
  bool has_residual = false;  ///< Whether it adds a second input instead.

  bool has_epilogue() const { return activation != Activation::linear || dropout.is_on(); }
  int64_t multiply_adds(int input_cols, int /*bands*/) const { return int64_t{input_cols} * outputs; }
  void forward(Backend& backend, const OpCall& call) const;
  onnx::Value to_onnx(const onnx::Call& call) const;
};

struct LinearStart {
  double variance = 1.0 / 3;  ///< Of the weights, times the number of inputs.
  Initialiser bias = constant_values(0);
};

/// Has the parameters NAME.weight, outputs by inputs, and NAME.bias.
Value linear(const std::string& name, Value x, int outputs, const LinearStart& start = {});

}  // namespace quell
