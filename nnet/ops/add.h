#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// a + b
struct Add : OperationBase {
  static bool passes_gradient() { return true; }
  static void forward(CpuBackend& cpu, const OpCall& call);
  static onnx::Value to_onnx(const onnx::Call& call);
};

Value operator+(Value a, Value b);

}  // namespace quell
