#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// Adds a learnt vector to each band, which tells it which band it is.
struct BandBias : OperationBase {
  static bool passes_gradient() { return true; }
  static void forward(CpuBackend& cpu, const OpCall& call);
  static void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients);
  static onnx::Value to_onnx(const onnx::Call& call);
};

/// Has the parameter NAME.weight, bands by channels.
Value band_bias(const std::string& name, Value x);

}  // namespace quell
