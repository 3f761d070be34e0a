#pragma once

#include <span>

#include "nnet/tensor_view.h"

// The parameters of the layers that have fused kernels, or their gradients, by name. Each is made from them in the
// order in which its layer declares them.

namespace quell {

struct BandGateWeights {
  static BandGateWeights of(std::span<const TensorView> all) {
    return {all[0], all[1], all[2], all[3], all[4], all[5]};
  }

  TensorView norm, in_weights, in_bias, mix, out_weights, out_bias;
};

struct RecurrenceWeights {
  static constexpr int kTaps = 3;

  static RecurrenceWeights of(std::span<const TensorView> all) {
    return {all[0], all[1], all[2], all[3], all[4], all[5]};
  }

  TensorView norm, taps, in_weights, in_bias, out_weights, out_bias;
};

struct TapsWeights {
  static constexpr int kTaps = 3;

  static TapsWeights of(std::span<const TensorView> all, int dilation) {
    return {all[0], all[1], all[2], all[3], all[4], all[5], all[6], dilation};
  }

  /// How many frames back a tap looks.
  QUELL_HOST_DEVICE int lag(int tap) const { return (kTaps - 1 - tap) * dilation; }
  QUELL_HOST_DEVICE int reach() const { return lag(0); }

  TensorView norm, in_weights, in_bias, taps, tap_bias, out_weights, out_bias;
  int dilation = 1;
};

}  // namespace quell
