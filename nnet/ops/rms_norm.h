#pragma once

#include <cmath>

#include "nnet/ops/operation.h"

namespace quell {

/// weight * x / sqrt(mean(x^2) + kEpsilon), along each row.
struct RmsNorm : OperationBase {
  static constexpr float kEpsilon = 1e-5F;

  QUELL_HOST_DEVICE static float factor(float mean_square) { return 1 / sqrtf(mean_square + kEpsilon); }

  static void forward(CpuBackend& cpu, const OpCall& call);
  static void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients);
  static onnx::Value to_onnx(const onnx::Call& call);
};

/// Has the parameter NAME.weight.
Value rms_norm(const std::string& name, Value x);

}  // namespace quell
