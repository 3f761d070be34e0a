#include "nnet/cpu/band_kernels.h"

#include <algorithm>
#include <bit>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/band_kernels.cpp"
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
struct Rows {
  Rows(const TensorView& tensor, int first) : data(tensor.floats(first)), stride(tensor.stride) {}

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
  Rows bias, result;
};

struct Residual {
  HWY_INLINE Vector start(int /*row*/, int col) const { return bias.load(0, col); }
  HWY_INLINE void finish(int row, int col, Vector sum) const { y.store(row, col, sum + x.load(row, col)); }
  Rows bias, x, y;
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
  Rows bias, taps, tap_bias, newer, older, result;
};

struct OnePlus {
  HWY_INLINE static Vector start(int /*row*/, int /*col*/) { return hn::Set(Floats(), 1.0F); }
  HWY_INLINE void finish(int row, int col, Vector sum) const { result.store(row, col, sum); }
  Rows result;
};

struct Gated {
  HWY_INLINE Vector start(int /*row*/, int col) const { return bias.load(0, col); }
  HWY_INLINE void finish(int row, int col, Vector sum) const { gates.store(row, col, sum * gates.load(row, col)); }
  Rows bias, gates;
};

template <int Height, int Vectors, class Ends>
HWY_INLINE void multiply_tile(Rows left, Panels right, int row, int col, const Ends& ends) {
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
HWY_INLINE void multiply_columns(Rows left, int rows, Panels right, int col, const Ends& ends) {
  int row = 0;
  for (; row < rows - rows % (2 * kTileRows); row += kTileRows)
    multiply_tile<kTileRows, Vectors>(left, right, row, col, ends);
  for (; row < rows; row += kLeastRows) multiply_tile<kLeastRows, Vectors>(left, right, row, col, ends);
}

template <class Ends>
HWY_NOINLINE void multiply(Rows left, int rows, Panels right, const Ends& given) {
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

HWY_INLINE uint64_t places_above_zero(Rows values, int row, int first) {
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
HWY_NOINLINE void multiply_sparse(Rows left, int rows, Panels right, const Residual& given) {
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

void normalise(Rows x, int rows, const TensorView& norm, Rows result) {
  const Floats tag;
  const int cols = norm.cols;
  float squares[kBands] = {};
  for (int row = 0; row < rows; ++row) {
    Vector sum = hn::Zero(tag);
    for (int col = 0; col < cols; col += kLanes) sum = hn::MulAdd(x.load(row, col), x.load(row, col), sum);
    squares[row] = hn::GetLane(hn::SumOfLanes(tag, sum));
  }
  float factors[kBands];
  for (int row = 0; row < kBands; ++row) factors[row] = norm_factor(squares[row] / static_cast<float>(cols));
  const Rows gain(norm, 0);
  for (int row = 0; row < rows; ++row) {
    const Vector factor = hn::Set(tag, factors[row]);
    for (int col = 0; col < cols; col += kLanes) result.store(row, col, x.load(row, col) * gain.load(0, col) * factor);
  }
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

// A pass of its own, since the exponential needs the registers that the sums hold.
void apply_silu(Rows values, int rows, int cols) {
  const Vector one = hn::Set(Floats(), 1.0F);
  for (int row = 0; row < rows; row += 2) {
    for (int col = 0; col < cols; col += kLanes) {
      // Two at once, so that one's steps fill the waits between the other's.
      const Vector first = values.load(row, col);
      const Vector second = values.load(row + 1, col);
      values.store(row, col, first / (one + exp_of_minus(first)));
      values.store(row + 1, col, second / (one + exp_of_minus(second)));
    }
  }
}

void linear_rows(const TensorView& input, const DenseLayer& layer, BandRows rows, const TensorView& output) {
  multiply({input, rows.first}, rows.count, Panels::of_weights(layer.weights),
           Biased{{layer.bias, 0}, {output, rows.first}});
}

void time_half_rows(const TensorView& x, const TimeHalf& half, BandRows rows, PastRows past, const HalfScratch& scratch,
                    const TensorView& y) {
  const Rows input(x, rows.first);
  const Rows normed(scratch.normed, rows.scratch);
  const Rows wide(scratch.wide, rows.scratch);
  normalise(input, rows.count, half.norm, normed);
  multiply(normed, rows.count, Panels::of_weights(half.in_weights),
           Tapped{{half.in_bias, 0},
                  {half.taps, 0},
                  {half.tap_bias, 0},
                  {past.ring, past.newer},
                  {past.ring, past.older},
                  wide});
  multiply_sparse(wide, rows.count, Panels::of_weights(half.out_weights),
                  Residual{{half.out_bias, 0}, input, {y, rows.first}});
}

void band_half_rows(const TensorView& x, const BandHalf& half, BandRows rows, const HalfScratch& scratch,
                    const TensorView& y) {
  const int width = x.cols;
  const Rows input(x, rows.first);
  const Rows normed(scratch.normed, rows.scratch);
  const Rows gates(scratch.narrow, rows.scratch);
  const Rows opened(y, rows.first);  // Free until the last product.
  Rows second_bias(half.in_bias, 0);
  second_bias.data += width;

  normalise(input, kBands, half.norm, normed);
  multiply(normed, kBands, Panels::of_weights(half.in_weights, width, width), Biased{second_bias, opened});
  apply_silu(opened, kBands, width);
  multiply({half.mix, 0}, kBands, {opened.data, kBands, width, opened.stride, kPanelWidth}, OnePlus{gates});
  multiply(normed, kBands, Panels::of_weights(half.in_weights, 0, width), Gated{{half.in_bias, 0}, gates});
  multiply(gates, kBands, Panels::of_weights(half.out_weights), Residual{{half.out_bias, 0}, input, {y, rows.first}});
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(linear_rows);
HWY_EXPORT(time_half_rows);
HWY_EXPORT(band_half_rows);

void linear_rows(const TensorView& input, const DenseLayer& layer, BandRows rows, const TensorView& output) {
  HWY_DYNAMIC_DISPATCH(linear_rows)(input, layer, rows, output);
}

void time_half_rows(const TensorView& x, const TimeHalf& half, BandRows rows, PastRows past, const HalfScratch& scratch,
                    const TensorView& y) {
  HWY_DYNAMIC_DISPATCH(time_half_rows)(x, half, rows, past, scratch, y);
}

void band_half_rows(const TensorView& x, const BandHalf& half, BandRows rows, const HalfScratch& scratch,
                    const TensorView& y) {
  HWY_DYNAMIC_DISPATCH(band_half_rows)(x, half, rows, scratch, y);
}

}  // namespace quell::cpu
#endif
