// The halves' definitions by primitives.

#include "nnet/band/halves.h"

#include "nnet/backend.h"

namespace quell {

void require_tap_shapes(const TensorView& hidden, const TimeHalf& half, ClipShape shape, const TensorView& result) {
  require_shape(hidden, shape.rows(), half.taps.cols, "the input of the taps");
  require_shape(result, hidden.rows, hidden.cols, "the result of the taps");
  require_shape(half.taps, kTaps, half.tap_bias.cols, "a set of taps");
}

void require_gate_shapes(const TensorView& hidden, const TensorView& mix, const TensorView& gated) {
  require_shape(gated, round_up(hidden.rows, kBands), round_up(gated.cols, 8), "the result of a gate");
  require_shape(hidden, gated.rows, 2 * gated.cols, "the input of a gate");
  require_shape(mix, kBands, kBands, "a mix of bands");
}

void Backend::time_inside(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                          const HalfScratch& scratch) {
  rms_norm(x, half.norm, scratch.normed);
  dense(scratch.normed, {half.in_weights, half.in_bias, Activation::relu}, {}, scratch.hidden);
  apply_taps(scratch.hidden, half, shape, history, scratch.wide);
}

void Backend::band_inside(TensorView x, const BandHalf& half, const HalfScratch& scratch) {
  rms_norm(x, half.norm, scratch.normed);
  dense(scratch.normed, {half.in_weights, half.in_bias}, {}, scratch.hidden);
  gate(scratch.hidden, half.mix, scratch.narrow);
}

void Backend::time_half(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                        const HalfScratch& scratch, TensorView y) {
  time_inside(x, half, shape, history, scratch);
  dense(scratch.wide, {half.out_weights, half.out_bias}, {}, y);
  add_rows(x, y);
}

void Backend::band_half(TensorView x, const BandHalf& half, const HalfScratch& scratch, TensorView y) {
  band_inside(x, half, scratch);
  dense(scratch.narrow, {half.out_weights, half.out_bias}, {}, y);
  add_rows(x, y);
}

}  // namespace quell
