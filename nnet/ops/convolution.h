#pragma once

#include "nnet/ops/operation.h"

namespace quell {

/// A depthwise convolution along time: each channel has a filter of its own, which all bands share. The input is zero
/// outside its stream.
struct Convolution : OperationBase {
  int taps = 3;
  int dilation = 1;
  int taps_ahead = 0;  ///< How many of the taps lie after the present frame.
  bool has_bias = false;

  /// How many frames back a tap looks.
  QUELL_HOST_DEVICE int lag(int tap) const { return (taps - 1 - taps_ahead - tap) * dilation; }

  int state_frames() const { return (taps - 1) * dilation; }
  bool looks_ahead() const { return taps_ahead > 0; }
  int64_t multiply_adds(int input_cols, int /*bands*/) const { return int64_t{input_cols} * taps; }
  void forward(CpuBackend& cpu, const OpCall& call) const;
  void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const;
  onnx::Value to_onnx(const onnx::Call& call) const;
};

/// Has the parameters NAME.weight, taps by channels with the earliest tap first, and perhaps NAME.bias.
Value convolve(const std::string& name, Value x, const Convolution& filter);

}  // namespace quell
