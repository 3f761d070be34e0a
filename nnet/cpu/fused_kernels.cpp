#include "nnet/cpu/fused_kernels.h"

#include "nnet/ops/rms_norm.h"

#include <algorithm>
#include <bit>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/fused_kernels.cpp"
#include <hwy/foreach_target.h>
// These must follow it.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kPanelWidth>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
// Six rows of sums, with their operands, fill the 32 registers of AVX-512 or the 16 of the narrower sets.
constexpr int kTileRows = 6;
constexpr int kTileVectors = kLanes == kPanelWidth ? 4 : 2;

/// Rows of a tensor. Kernels hold these by value, so that the compiler knows that no store changes them.
struct Grid {
  Grid(const TensorView& tensor) : data(tensor.floats()), stride(tensor.stride) {}

  HWY_INLINE float* at(int row, int col) const { return data + row * stride + col; }
  HWY_INLINE Vector load(int row, int col) const { return hn::LoadU(Floats(), at(row, col)); }
  HWY_INLINE void store(int row, int col, Vector value) const { hn::StoreU(value, Floats(), at(row, col)); }

  float* data;
  ptrdiff_t stride;
};

/// The right operand of a product, `depth` by `cols`.
struct Panels {
  static Panels of_weights(const TensorView& weights, int first_output, int outputs) {
    return {weights.packed + first_output * weights.cols, weights.cols, outputs, kPanelWidth,
            kPanelWidth * weights.cols};
  }
  static Panels of_weights(const TensorView& weights) { return of_weights(weights, 0, weights.rows); }

  const float* data;
  int depth, cols;
  ptrdiff_t row_step, panel_step;
};

// The ends of a product: `start` gives what a vector of sums begins with, and `finish` takes it.

struct Biased {
  HWY_INLINE Vector start(int /*row*/, int col) const { return bias.load(0, col); }
  HWY_INLINE void finish(int row, int col, Vector sum) const { result.store(row, col, sum); }
  Grid bias, result;
};

struct Residual {
  HWY_INLINE Vector start(int /*row*/, int col) const { return bias.load(0, col); }
  HWY_INLINE void finish(int row, int col, Vector sum) const { y.store(row, col, sum + x.load(row, col)); }
  Grid bias, x, y;
};

struct Tapped {
  HWY_INLINE Vector start(int row, int col) const {
    // The history is too large for the near caches; it arrives while the sums are made.
    hwy::Prefetch(older.at(row, col));
    hwy::Prefetch(newer.at(row, col));
    return bias.load(0, col);
  }
  HWY_INLINE void finish(int row, int col, Vector sum) const {
    const Vector hidden = hn::Max(sum, hn::Zero(Floats()));
    Vector filtered = hn::MulAdd(taps.load(0, col), older.load(row, col), tap_bias.load(0, col));
    filtered = hn::MulAdd(taps.load(1, col), newer.load(row, col), filtered);
    filtered = hn::MulAdd(taps.load(2, col), hidden, filtered);
    older.store(row, col, hidden);
    result.store(row, col, hn::Max(filtered, hn::Zero(Floats())));
  }
  Grid bias, taps, tap_bias, newer, older, result;
};

/// The sums are the scan's values. `output` has the output gates, and gets their product with the state.
struct Scanned {
  HWY_INLINE Vector start(int /*row*/, int col) const { return bias.load(0, col); }
  HWY_INLINE void finish(int row, int col, Vector sum) const {
    const Vector before = state.load(row, col);
    const Vector after = hn::MulAdd(gates.load(row, col), sum - before, before);
    state.store(row, col, after);
    output.store(row, col, after * output.load(row, col));
  }

  Grid bias, gates, state, output;
};

struct OnePlus {
  HWY_INLINE static Vector start(int /*row*/, int /*col*/) { return hn::Set(Floats(), 1.0F); }
  HWY_INLINE void finish(int row, int col, Vector sum) const { result.store(row, col, sum); }
  Grid result;
};

struct Gated {
  HWY_INLINE Vector start(int /*row*/, int col) const { return bias.load(0, col); }
  HWY_INLINE void finish(int row, int col, Vector sum) const { gates.store(row, col, sum * gates.load(row, col)); }
  Grid bias, gates;
};

template <int Height, int Vectors, class Ends>
HWY_INLINE void multiply_tile(Grid left, Panels right, int row, int col, const Ends& ends) {
  const Floats tag;
  Vector sums[Height][Vectors];
  HWY_UNROLL(kTileRows)
  for (int i = 0; i < Height; ++i) {
    for (int j = 0; j < Vectors; ++j) sums[i][j] = ends.start(row + i, col + j * kLanes);
  }
  const float* weights = right.data + col / kPanelWidth * right.panel_step + col % kPanelWidth;
  const ptrdiff_t vector_step = kLanes == kPanelWidth ? right.panel_step : kLanes;
  HWY_UNROLL(4)
  for (int k = 0; k < right.depth; ++k, weights += right.row_step) {
    Vector factors[Vectors];
    for (int j = 0; j < Vectors; ++j) factors[j] = hn::LoadU(tag, weights + j * vector_step);
    HWY_UNROLL(kTileRows)
    for (int i = 0; i < Height; ++i) {
      const Vector value = hn::Set(tag, *left.at(row + i, k));
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(value, factors[j], sums[i][j]);
    }
  }
  HWY_UNROLL(kTileRows)
  for (int i = 0; i < Height; ++i) {
    for (int j = 0; j < Vectors; ++j) ends.finish(row + i, col + j * kLanes, sums[i][j]);
  }
}

template <int Vectors, class Ends>
HWY_INLINE void multiply_columns(Grid left, int rows, Panels right, int col, const Ends& ends) {
  constexpr int kShortRows = 4;
  // 32 rows are best cut as four tall tiles and two short ones.
  const int tall_rows = rows - rows % (rows % kTileRows == 0 ? kTileRows : 2 * kTileRows);
  int row = 0;
  for (; row < tall_rows; row += kTileRows) multiply_tile<kTileRows, Vectors>(left, right, row, col, ends);
  for (; row + kShortRows <= rows; row += kShortRows) multiply_tile<kShortRows, Vectors>(left, right, row, col, ends);
  for (; row < rows; ++row) multiply_tile<1, Vectors>(left, right, row, col, ends);
}

template <class Ends>
HWY_NOINLINE void multiply(Grid left, int rows, Panels right, const Ends& given) {
  const Ends ends = given;
  int col = 0;
  for (; col + kTileVectors * kLanes <= right.cols; col += kTileVectors * kLanes) {
    multiply_columns<kTileVectors>(left, rows, right, col, ends);
  }
  if constexpr (kTileVectors * kLanes > kPanelWidth) {
    for (; col < right.cols; col += kLanes) multiply_columns<1>(left, rows, right, col, ends);
  }
}

// A sparse product takes this many inputs at a time, as the bits of a word, and holds as many outputs as it can.
constexpr int kSparseInputs = 64;
constexpr int kSparseVectors = std::min(8, 64 / kLanes);

HWY_INLINE uint64_t places_above_zero(Grid values, int row, int first) {
  uint64_t places = 0;
  HWY_UNROLL(8)
  for (int col = 0; col < kSparseInputs; col += kLanes) {
    uint64_t bits = 0;
    hn::StoreMaskBits(Floats(), values.load(row, first + col) > hn::Zero(Floats()), reinterpret_cast<uint8_t*>(&bits));
    places |= bits << col;
  }
  return places;
}

/// The same sums as `multiply`, for a left operand after a ReLU: in a trained network, seven in ten values are zero.
HWY_NOINLINE void multiply_sparse(Grid left, int rows, Panels right, const Residual& given) {
  if (right.depth % kSparseInputs != 0 || right.cols % (kSparseVectors * kLanes) != 0) {
    multiply(left, rows, right, given);
    return;
  }
  const Residual ends = given;
  const Floats tag;
  for (int col = 0; col < right.cols; col += kSparseVectors * kLanes) {
    const float* const panels = right.data + col / kPanelWidth * right.panel_step + col % kPanelWidth;
    for (int row = 0; row < rows; ++row) {
      Vector sums[kSparseVectors];
      for (int j = 0; j < kSparseVectors; ++j) sums[j] = ends.start(row, col + j * kLanes);
      for (int first = 0; first < right.depth; first += kSparseInputs) {
        for (uint64_t places = places_above_zero(left, row, first); places != 0; places &= places - 1) {
          const int k = first + std::countr_zero(places);
          const Vector value = hn::Set(tag, *left.at(row, k));
          for (int j = 0; j < kSparseVectors; ++j) {
            const float* panel = panels + j * kLanes / kPanelWidth * right.panel_step;
            sums[j] = hn::MulAdd(value, hn::LoadU(tag, panel + k * kPanelWidth + j * kLanes % kPanelWidth), sums[j]);
          }
        }
      }
      for (int j = 0; j < kSparseVectors; ++j) ends.finish(row, col + j * kLanes, sums[j]);
    }
  }
}

/// Calls `use` with each row and column and the normalised values there.
template <class Use>
HWY_INLINE void normalise(Grid x, int rows, const TensorView& norm, const Use& use) {
  constexpr int kRowsAtOnce = 32;  // So that their roots are taken in vectors.
  const Floats tag;
  const int cols = norm.cols;
  const Grid weight(norm);
  for (int first = 0; first < rows; first += kRowsAtOnce) {
    const int end = std::min(first + kRowsAtOnce, rows);
    float factors[kRowsAtOnce] = {};
    for (int row = first; row < end; ++row) {
      Vector sum = hn::Zero(tag);
      for (int col = 0; col < cols; col += kLanes) sum = hn::MulAdd(x.load(row, col), x.load(row, col), sum);
      factors[row - first] = hn::GetLane(hn::SumOfLanes(tag, sum));
    }
    for (float& factor : factors) factor = RmsNorm::factor(factor / static_cast<float>(cols));
    for (int row = first; row < end; ++row) {
      const Vector factor = hn::Set(tag, factors[row - first]);
      for (int col = 0; col < cols; col += kLanes) use(row, col, x.load(row, col) * weight.load(0, col) * factor);
    }
  }
}

void normalise_rows(const TensorView& x, const TensorView& weight, const TensorView& y) {
  const Grid result(y);
  normalise(x, x.rows, weight, [&](int row, int col, Vector value) HWY_ATTR { result.store(row, col, value); });
}

/// exp(-x), within a few units in the last place until it saturates. Highway's Exp, which also serves infinities and
/// subnormal results, takes twice as long.
HWY_INLINE Vector exp_of_minus(Vector x) {
  const Floats tag;
  const hn::RebindToSigned<Floats> integers;
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  const Vector bounded = hn::Clamp(x, hn::Set(tag, -80.0F), hn::Set(tag, 80.0F));
  // Adding this rounds to a whole number, which it leaves in the lowest bits.
  const Vector rounder = hn::Set(tag, 0x1.8p23F);
  const Vector rounded = hn::MulAdd(bounded, hn::Set(tag, -1 / kLn2), rounder);
  const Vector rest = hn::MulSub(rounded - rounder, hn::Set(tag, -kLn2), bounded);
  const auto pair = [&](float low, float high)
                        HWY_ATTR { return hn::MulAdd(rest, hn::Set(tag, high), hn::Set(tag, low)); };
  const Vector square = rest * rest;
  Vector series = hn::MulAdd(square, hn::Set(tag, 1.0F / 720), pair(1.0F / 24, 1.0F / 120));
  series = hn::MulAdd(square, hn::MulAdd(square, series, pair(1.0F / 2, 1.0F / 6)), pair(1, 1));
  return hn::BitCast(tag, hn::BitCast(integers, series) + hn::ShiftLeft<23>(hn::BitCast(integers, rounded)));
}

/// Replaces each value by its sigmoid or, if `IsSilu`, by its product with that. It is a pass of its own, since the
/// exponential needs the registers that a product's sums hold.
template <bool IsSilu>
void open_gates(Grid values, int rows, int cols) {
  const Vector one = hn::Set(Floats(), 1.0F);
  const auto opened = [&](Vector x) HWY_ATTR { return (IsSilu ? x : one) / (one + exp_of_minus(x)); };
  for (int row = 0; row < rows; row += 2) {
    const int next = std::min(row + 1, rows - 1);
    for (int col = 0; col < cols; col += kLanes) {
      // Two at once, so that one's steps fill the waits between the other's.
      const Vector first = opened(values.load(row, col));
      const Vector second = opened(values.load(next, col));
      values.store(row, col, first);
      values.store(next, col, second);
    }
  }
}

void linear_rows(const TensorView& input, const DenseLayer& layer, const TensorView& output) {
  multiply(input, input.rows, Panels::of_weights(layer.weights), Biased{layer.bias, output});
}

void recurrence_frame(const FrameCall& call, const RecurrenceWeights& weights, const RecurrenceStep& step) {
  const int rows = call.x.rows;
  const int width = call.x.cols;
  const Grid recent(call.scratch);
  const Grid gates(call.scratch.columns(width, width));
  const Grid output(call.scratch.columns(2 * width, width));
  const Grid taps(weights.taps);
  const Grid newer(step.past.newer);
  const Grid older(step.past.older);
  const int oldest_tap = step.is_backward ? 2 : 0;
  const auto convolve = [&](int row, int col, Vector latest) HWY_ATTR {
    const Vector past =
        hn::MulAdd(taps.load(1, col), newer.load(row, col), taps.load(oldest_tap, col) * older.load(row, col));
    recent.store(row, col, hn::MulAdd(taps.load(2 - oldest_tap, col), latest, past));
    older.store(row, col, latest);
  };
  if (step.latest.data != nullptr) {
    normalise(step.latest, rows, weights.norm, convolve);
  } else {
    for (int row = 0; row < rows; ++row) {
      for (int col = 0; col < width; col += kLanes) convolve(row, col, hn::Zero(Floats()));
    }
  }
  multiply(recent, rows, Panels::of_weights(weights.in_weights, width, 2 * width),
           Biased{weights.in_bias.columns(width, 2 * width), gates});
  open_gates<false>(gates, rows, width);
  open_gates<true>(output, rows, width);
  multiply(recent, rows, Panels::of_weights(weights.in_weights, 0, width),
           Scanned{weights.in_bias, gates, step.state, output});
  multiply(output, rows, Panels::of_weights(weights.out_weights), Residual{weights.out_bias, call.x, call.y});
}

void taps_frame(const FrameCall& call, const TapsWeights& weights, const PastFrames& past) {
  const int rows = call.x.rows;
  const Grid wide(call.scratch.columns(call.x.cols, 2 * call.x.cols));
  normalise_rows(call.x, weights.norm, call.scratch);
  multiply(call.scratch, rows, Panels::of_weights(weights.in_weights),
           Tapped{weights.in_bias, weights.taps, weights.tap_bias, past.newer, past.older, wide});
  multiply_sparse(wide, rows, Panels::of_weights(weights.out_weights), Residual{weights.out_bias, call.x, call.y});
}

void band_gate_frame(const FrameCall& call, const BandGateWeights& weights) {
  const int bands = call.x.rows;
  const int width = call.x.cols;
  const Grid normed(call.scratch);
  const Grid opened(call.scratch.columns(width, width));
  const Grid gates(call.scratch.columns(2 * width, width));
  normalise_rows(call.x, weights.norm, call.scratch);
  multiply(normed, bands, Panels::of_weights(weights.in_weights, width, width),
           Biased{weights.in_bias.columns(width, width), opened});
  open_gates<true>(opened, bands, width);
  multiply(weights.mix, bands, {opened.data, bands, width, opened.stride, kPanelWidth}, OnePlus{gates});
  multiply(normed, bands, Panels::of_weights(weights.in_weights, 0, width), Gated{weights.in_bias, gates});
  multiply(gates, bands, Panels::of_weights(weights.out_weights), Residual{weights.out_bias, call.x, call.y});
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(linear_rows);
HWY_EXPORT(normalise_rows);
HWY_EXPORT(recurrence_frame);
HWY_EXPORT(taps_frame);
HWY_EXPORT(band_gate_frame);

void linear_rows(const TensorView& input, const DenseLayer& layer, const TensorView& output) {
  HWY_DYNAMIC_DISPATCH(linear_rows)(input, layer, output);
}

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
