#pragma once

#include "nnet/backend.h"

// The band network's layers as fused vector loops over packed weights, compiled for each instruction set. A value's
// sum does not depend on the rows that go with it, so any cut of the work gives the same bits.

namespace quell::cpu {

/// Packed weights are panels of this many outputs, each stored input by input. Outputs come in whole panels.
inline constexpr int kPanelWidth = 16;
/// The kernels take rows in multiples of this.
inline constexpr int kLeastRows = 4;

/// Some bands of one frame, and the first of the scratch rows that the kernel may use for them.
struct BandRows {
  int first, count, scratch;
};

/// The rows of a time half's history that hold the same bands one and two dilations earlier.
struct PastRows {
  const TensorView& ring;
  int newer, older;  ///< The older ones are replaced.
};

/// output = input * weights' + bias
void linear_rows(const TensorView& input, const DenseLayer& layer, BandRows rows, const TensorView& output);
void time_half_rows(const TensorView& x, const TimeHalf& half, BandRows rows, PastRows past, const HalfScratch& scratch,
                    const TensorView& y);
/// `rows` are all the bands of a frame.
void band_half_rows(const TensorView& x, const BandHalf& half, BandRows rows, const HalfScratch& scratch,
                    const TensorView& y);

}  // namespace quell::cpu
