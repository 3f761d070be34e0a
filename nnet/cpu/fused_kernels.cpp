#include "nnet/cpu/fused_kernels.h"

#include <numbers>

#include "nnet/cpu/products.h"
#include "nnet/ops/rms_norm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/fused_kernels.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include "nnet/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

namespace {

/// Calls `use` with each row and column.
template <class Use>
HWY_INLINE void for_each_vector(int rows, int cols, const Use& use) {
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; col += kLanes) use(row, col);
  }
}

/// Calls `use` with each row and column and the normalised values there.
template <class Use>
HWY_INLINE void normalise(Grid x, int rows, const TensorView& norm, const Use& use) {
  const Floats tag;
  const int cols = norm.cols;
  const Grid weight(norm);
  const auto square = [](Vector value) HWY_ATTR { return value * value; };
  const auto add = [](Vector a, Vector b) HWY_ATTR { return a + b; };
  constexpr int kRowsAtOnce = 32;  // So that the waits for their roots overlap.
  for (int first = 0; first < rows; first += kRowsAtOnce) {
    const int end = std::min(first + kRowsAtOnce, rows);
    float factors[kRowsAtOnce];
    for (int row = first; row < end; row += kLanes) {
      const Vector sums = reduce_rows(x, row, end, cols, square, add);
      const Vector means =
          hn::MulAdd(sums, hn::Set(tag, 1 / static_cast<float>(cols)), hn::Set(tag, RmsNorm::kEpsilon));
      hn::StoreU(hn::Set(tag, 1.0F) / hn::Sqrt(means), tag, factors + (row - first));
    }
    for (int row = first; row < end; ++row) {
      const Vector factor = hn::Set(tag, factors[row - first]);
      for (int col = 0; col < cols; col += kLanes) use(row, col, x.load(row, col) * weight.load(0, col) * factor);
    }
  }
}

/// exp(-x), within a few units in the last place until it saturates. Highway's Exp, which also serves infinities and
/// subnormal results, takes twice as long.
HWY_INLINE Vector exp_of_minus(Vector x) {
  const Floats tag;
  const hn::RebindToSigned<Floats> integers;
  const Vector power = hn::Clamp(x, hn::Set(tag, -80.0F), hn::Set(tag, 80.0F));
  const Vector to_base_2 = hn::Set(tag, -std::numbers::log2e_v<float>);
  // Adding this rounds to a whole number, which it leaves in the lowest bits.
  const Vector rounder = hn::Set(tag, 0x1.8p23F);
  const Vector rounded = hn::MulAdd(power, to_base_2, rounder);
  const Vector rest = hn::MulSub(power, to_base_2, rounded - rounder);
  // The polynomial nearest to 2^rest, within a relative 1e-7.
  Vector series = hn::Set(tag, 0.00132647273F);
  for (const float term : {0.00967151305F, 0.0555073375F, 0.240222421F, 0.693146978F, 1.0F})
    series = hn::MulAdd(series, rest, hn::Set(tag, term));
  return hn::BitCast(tag, hn::BitCast(integers, series) + hn::ShiftLeft<23>(hn::BitCast(integers, rounded)));
}

HWY_INLINE Vector times_sigmoid(Vector value, Vector x) { return value / (hn::Set(Floats(), 1.0F) + exp_of_minus(x)); }

/// The scratch of a call: a tensor of the layer's width, and behind it the result of its first product.
struct Insides {
  Insides(const FrameCall& call, const TensorView& in_weights)
      : narrow(call.scratch.first_rows(call.x.rows).columns(0, call.x.cols)),
        wide(call.scratch.first_rows(call.x.rows).columns(call.x.cols, in_weights.rows)) {}

  TensorView part(int index) const { return wide.columns(index * narrow.cols, narrow.cols); }

  TensorView narrow, wide;
};

}  // namespace

void normalise_rows(const TensorView& x, const TensorView& weight, const TensorView& y) {
  const Grid result(y);
  normalise(x, x.rows, weight, [&](int row, int col, Vector value) HWY_ATTR { result.store(row, col, value); });
}

void recurrence_frame(const FrameCall& call, const RecurrenceWeights& weights, const RecurrenceStep& step) {
  const int rows = call.x.rows, width = call.x.cols;
  const Insides insides(call, weights.in_weights);
  const Grid narrow(insides.narrow), taps(weights.taps), newer(step.past.newer), older(step.past.older);
  const int oldest_tap = step.is_backward ? 2 : 0;
  const auto convolve = [&](int row, int col, Vector latest) HWY_ATTR {
    const Vector past =
        hn::MulAdd(taps.load(1, col), newer.load(row, col), taps.load(oldest_tap, col) * older.load(row, col));
    narrow.store(row, col, hn::MulAdd(taps.load(2 - oldest_tap, col), latest, past));
    older.store(row, col, latest);
  };
  if (step.latest.data != nullptr) {
    normalise(step.latest, rows, weights.norm, convolve);
  } else {
    for_each_vector(rows, width, [&](int row, int col) HWY_ATTR { convolve(row, col, hn::Zero(Floats())); });
  }
  multiply({insides.narrow, weights.in_weights, weights.in_bias, insides.wide});

  const Grid values(insides.part(0)), gates(insides.part(1)), output_gates(insides.part(2)), state(step.state);
  for_each_vector(rows, width, [&](int row, int col) HWY_ATTR {
    const Vector before = state.load(row, col), output_gate = output_gates.load(row, col);
    const Vector after = before + times_sigmoid(values.load(row, col) - before, gates.load(row, col));
    const Vector opened = times_sigmoid(output_gate, output_gate);
    state.store(row, col, after);
    narrow.store(row, col, after * opened);
  });
  multiply({insides.narrow, weights.out_weights, weights.out_bias, call.y, call.x});
}

void taps_frame(const FrameCall& call, const TapsWeights& weights, const PastFrames& past) {
  const Insides insides(call, weights.in_weights);
  normalise_rows(call.x, weights.norm, insides.narrow);
  multiply({insides.narrow, weights.in_weights, weights.in_bias, insides.wide});

  const Grid wide(insides.wide), taps(weights.taps), bias(weights.tap_bias), newer(past.newer), older(past.older);
  for_each_vector(call.x.rows, insides.wide.cols, [&](int row, int col) HWY_ATTR {
    const Vector hidden = hn::Max(wide.load(row, col), hn::Zero(Floats()));
    Vector filtered = hn::MulAdd(taps.load(0, col), older.load(row, col), bias.load(0, col));
    filtered = hn::MulAdd(taps.load(1, col), newer.load(row, col), filtered);
    filtered = hn::MulAdd(taps.load(2, col), hidden, filtered);
    older.store(row, col, hidden);
    wide.store(row, col, hn::Max(filtered, hn::Zero(Floats())));
  });
  multiply({insides.wide, weights.out_weights, weights.out_bias, call.y, call.x, true});
}

void band_gate_frame(const FrameCall& call, const BandGateWeights& weights) {
  const Insides insides(call, weights.in_weights);
  normalise_rows(call.x, weights.norm, insides.narrow);
  multiply({insides.narrow, weights.in_weights, weights.in_bias, insides.wide});

  const Grid gates(insides.part(1)), opened(insides.narrow);
  for_each_vector(call.x.rows, call.x.cols, [&](int row, int col) HWY_ATTR {
    opened.store(row, col, times_sigmoid(gates.load(row, col), gates.load(row, col)));
  });
  cpu::gate_by_mix(weights.mix, insides.narrow, insides.part(0));
  multiply({insides.part(0), weights.out_weights, weights.out_bias, call.y, call.x});
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(normalise_rows);
HWY_EXPORT(recurrence_frame);
HWY_EXPORT(taps_frame);
HWY_EXPORT(band_gate_frame);

void normalise_rows(const TensorView& x, const TensorView& weight, const TensorView& y) {
  HWY_DYNAMIC_DISPATCH(normalise_rows)(x, weight, y);
}

void recurrence_frame(const FrameCall& call, const RecurrenceWeights& weights, const RecurrenceStep& step) {
  HWY_DYNAMIC_DISPATCH(recurrence_frame)(call, weights, step);
}

void taps_frame(const FrameCall& call, const TapsWeights& weights, const PastFrames& past) {
  HWY_DYNAMIC_DISPATCH(taps_frame)(call, weights, past);
}

void band_gate_frame(const FrameCall& call, const BandGateWeights& weights) {
  HWY_DYNAMIC_DISPATCH(band_gate_frame)(call, weights);
}

}  // namespace quell::cpu
#endif
