#pragma once

#include <cmath>
#include <cstdint>

#include "nnet/tensor_view.h"

// The two halves of a block of the band network, as back ends see them. Activations have one row for each band of
// each frame of each clip, in that order, and `width` columns, a multiple of 8.
//
// Matrices are outputs by inputs, in the activations' precision; all other weights are fp32. The same structs name a
// half's gradients, which are all fp32 and are overwritten.

namespace quell {

inline constexpr int kBands = 32;
inline constexpr int kTaps = 3;
/// norm(x) = gain * x / sqrt(mean(x^2) + kNormEpsilon), along each row.
inline constexpr float kNormEpsilon = 1e-5F;

QUELL_HOST_DEVICE inline float norm_factor(float mean_square) { return 1 / sqrtf(mean_square + kNormEpsilon); }

struct ClipShape {
  int clips = 0;
  int frames = 0;  ///< In each clip.

  QUELL_HOST_DEVICE int all_frames() const { return clips * frames; }
  QUELL_HOST_DEVICE int rows() const { return all_frames() * kBands; }
};

/// Mixes along time within each band:
///   h = relu(in(norm(x)))
///   y = x + out(relu(tap_bias + taps[0] * h[t - 2 * dilation] + taps[1] * h[t - dilation] + taps[2] * h[t]))
struct TimeHalf {
  TensorView norm;        ///< 1 by width.
  TensorView in_weights;  ///< 2 * width by width.
  TensorView in_bias;
  TensorView taps;  ///< kTaps by 2 * width, fp32.
  TensorView tap_bias;
  TensorView out_weights;  ///< width by 2 * width.
  TensorView out_bias;
  int dilation = 1;

  /// How many frames back a tap looks.
  QUELL_HOST_DEVICE int lag(int tap) const { return (kTaps - 1 - tap) * dilation; }
  QUELL_HOST_DEVICE int reach() const { return lag(0); }
};

/// Mixes across the bands within each frame:
///   a, b = the first and the last `width` columns of in(norm(x))
///   y = x + out(a * (1 + mix * silu(b)))
struct BandHalf {
  TensorView norm;        ///< 1 by width.
  TensorView in_weights;  ///< 2 * width by width.
  TensorView in_bias;
  TensorView mix;          ///< kBands by kBands, in the activations' precision.
  TensorView out_weights;  ///< width by width.
  TensorView out_bias;
};

/// What a time half remembers of a stream. Without data, h is zero before each clip and nothing is kept.
struct TimeHistory {
  TensorView hidden;          ///< For each clip, a ring of the last `reach` frames of h. Zeros at first.
  int64_t frames_before = 0;  ///< In earlier calls.

  /// Where a band of a frame is kept. `frame` counts from this call's first, and is `-reach` or more.
  QUELL_HOST_DEVICE int row(int reach, int clip, int frame, int band) const {
    return (clip * reach + static_cast<int>((frames_before + reach + frame) % reach)) * kBands + band;
  }
};

/// Room for the inside of a half, with the rows and the precision of x. Fused kernels leave it alone.
struct HalfScratch {
  TensorView normed, narrow;  ///< width columns.
  TensorView hidden, wide;    ///< 2 * width columns.
  TensorView wide_error;      ///< The same, but only for the backward pass.
};

/// The activations in the backward pass of a half or of one of its parts. All three are distinct.
struct HalfErrors {
  TensorView x;   ///< Its input, from which the inside is found again.
  TensorView dy;  ///< The loss's derivative by its output.
  TensorView dx;  ///< Gets that by its input.

  void require_shapes(int output_cols) const {
    require_shape(dy, x.rows, output_cols, "an output's error");
    require_shape(dx, x.rows, x.cols, "an input's error");
  }
};

// These throw unless the tensors fit each other.
void require_tap_shapes(const TensorView& hidden, const TimeHalf& half, ClipShape shape, const TensorView& result);
void require_gate_shapes(const TensorView& hidden, const TensorView& mix, const TensorView& gated);

}  // namespace quell
