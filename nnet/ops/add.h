#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// a + b. It has no derivative of its own: the backward pass hands the output's gradient on to both inputs.
struct Add : OperationBase {
  static void forward(CpuBackend& cpu, const OpCall& call);
  static onnx::Value to_onnx(const onnx::Call& call);
};

Value operator+(Value a, Value b);

}  // namespace quell
