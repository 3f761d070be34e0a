#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// a * b, value by value.
struct Multiply : OperationBase {
  bool is_gate = false;  ///< Whether it is a * silu(b). A layer merges a Silu before it into it.

  void forward(CpuBackend& cpu, const OpCall& call) const;
  void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const;
  onnx::Value to_onnx(const onnx::Call& call) const;
};

Value operator*(Value a, Value b);

}  // namespace quell
