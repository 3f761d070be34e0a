#include "nnet/layers/layers.h"

namespace quell {

namespace {

/// A gated recurrence along time within each band, after a short convolution.
Value gated_recurrence(Value x, const BlockPlace& place, Direction direction) {
  // The gates start with memories of 55 frames down to one.
  const Initialiser bias = [width = x.cols](int64_t index, Random&) {
    return index / width == 1 ? -4 + 6.0 * static_cast<double>(index % width) / (width - 1) : 0;
  };
  const Value recent = convolve("conv", rms_norm("norm", x), {.taps_ahead = place.may_look_ahead ? 1 : 0});
  const auto [value, gate, output_gate] = split<3>(linear("in", recent, 3 * x.cols, {.bias = bias}));
  const Value state = scan(value, gate, direction);
  return x + linear("out", state * silu(output_gate), x.cols);
}

}  // namespace

Value recurrence(Value x, const BlockPlace& place) { return gated_recurrence(x, place, Direction::forward); }

Value backward_recurrence(Value x, const BlockPlace& place) { return gated_recurrence(x, place, Direction::backward); }

}  // namespace quell
