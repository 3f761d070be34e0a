#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// A ReLU or a sigmoid on each value.
struct Activate : OperationBase {
  Activation activation = Activation::relu;

  void forward(CpuBackend& cpu, const OpCall& call) const;
  void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const;
  onnx::Value to_onnx(const onnx::Call& call) const;
};

/// A linear activation adds no operation.
Value activate(Value x, Activation activation);
inline Value relu(Value x) { return activate(x, Activation::relu); }
inline Value sigmoid(Value x) { return activate(x, Activation::sigmoid); }

}  // namespace quell
