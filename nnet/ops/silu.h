#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// x * sigmoid(x)
struct Silu : OperationBase {
  static void forward(CpuBackend& cpu, const OpCall& call);
  static void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients);
  static onnx::Value to_onnx(const onnx::Call& call);
};

Value silu(Value x);

}  // namespace quell
