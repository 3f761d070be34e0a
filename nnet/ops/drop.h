#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// Dropout in training steps; at other times it changes nothing.
struct Drop : OperationBase {
  Dropout dropout;  ///< Each call seeds it.

  void forward(CpuBackend& cpu, const OpCall& call) const;
  void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const;
  static onnx::Value to_onnx(const onnx::Call& call);
};

/// Drops each value with this probability, and scales the rest unless `keeps_mean` is false, as BPtrain has it.
Value dropout(Value x, float probability, bool keeps_mean = true);

}  // namespace quell
