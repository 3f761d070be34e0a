#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// offset + weight * x, across the bands of each frame and for each channel on its own.
struct MixBands : OperationBase {
  float offset = 0;

  static int64_t multiply_adds(int input_cols, int bands) { return int64_t{input_cols} * bands; }
  void forward(CpuBackend& cpu, const OpCall& call) const;
  static void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients);
  onnx::Value to_onnx(const onnx::Call& call) const;
};

/// Has the parameter NAME.weight, bands by bands, which starts near zero.
Value mix_bands(const std::string& name, Value x, float offset = 0);

}  // namespace quell
