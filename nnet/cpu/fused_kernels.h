#pragma once

#include "nnet/layers/layer_weights.h"

// Layers as fused vector loops over packed weights, compiled for each instruction set. Each takes some bands of one
// frame, whose rows its tensors start at. A value's sum does not depend on the rows that go with it, so any cut of the
// work gives the same bits.

namespace quell::cpu {

/// A kernel's scratch has this many times the layer's width, and the rows of `x`.
inline constexpr int kScratchWidths = 4;

struct FrameCall {
  TensorView x, y, scratch;
};

/// What a filter of three taps remembers: its input one and two dilations earlier. The older is replaced.
struct PastFrames {
  TensorView newer, older;
};

struct RecurrenceStep {
  TensorView latest;  ///< The frame of the layer's input that the convolution takes in; without data for zeros.
  PastFrames past;
  bool is_backward = false;
  TensorView state;
};

void normalise_rows(const TensorView& x, const TensorView& weight, const TensorView& y);
void recurrence_frame(const FrameCall& call, const RecurrenceWeights& weights, const RecurrenceStep& step);
void taps_frame(const FrameCall& call, const TapsWeights& weights, const PastFrames& past);
/// It takes all the bands.
void band_gate_frame(const FrameCall& call, const BandGateWeights& weights);

}  // namespace quell::cpu
