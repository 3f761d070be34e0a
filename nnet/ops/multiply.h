#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// a * b, value by value.
struct Multiply : OperationBase {
  static void forward(CpuBackend& cpu, const OpCall& call);
  static void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients);
  static onnx::Value to_onnx(const onnx::Call& call);
};

Value operator*(Value a, Value b);

}  // namespace quell
