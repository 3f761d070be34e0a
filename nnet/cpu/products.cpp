#include "nnet/cpu/products.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/products.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include "nnet/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

namespace {

constexpr int kTileRows = 6;

/// The right operand of a product.
struct Panels {
  HWY_INLINE const float* at(int col) const { return data + col / kPanelWidth * panel_step + col % kPanelWidth; }

  const float* data;
  int depth;
  ptrdiff_t row_step, panel_step;
};

// The ends of a product: `start` gives what a vector of sums begins with, and `store` takes it.

struct Biased : Sums {
  HWY_INLINE Vector start(int col) const { return bias.load(0, col); }
  Grid bias;
};

struct Gating {
  HWY_INLINE static Vector start(int /*col*/) { return hn::Set(Floats(), 1.0F); }
  HWY_INLINE void store(int row, int col, Vector sum) const { values.store(row, col, sum * values.load(row, col)); }
  Grid values;
};

template <class Ends>
struct FloatProduct {
  template <int Height, int Vectors>
  HWY_INLINE void tile(int row, int col) const {
    const Floats tag;
    Vector sums[Height][Vectors];
    HWY_UNROLL(kTileRows)
    for (int i = 0; i < Height; ++i) {
      for (int j = 0; j < Vectors; ++j) sums[i][j] = ends.start(col + j * kLanes);
    }
    const float* weights = right.at(col);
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
      for (int j = 0; j < Vectors; ++j) ends.store(row + i, col + j * kLanes, sums[i][j]);
    }
  }

  Grid left;
  Panels right;
  Ends ends;
};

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

/// The same sums, for a left operand after a ReLU: in a trained network, seven in ten values are zero.
void multiply_sparse(const FloatProduct<Biased> product, int rows, int cols) {
  const Floats tag;
  const auto& [left, right, ends] = product;
  for (int col = 0; col < cols; col += kSparseVectors * kLanes) {
    const float* const panels = right.at(col);
    for (int row = 0; row < rows; ++row) {
      Vector sums[kSparseVectors];
      for (int j = 0; j < kSparseVectors; ++j) sums[j] = ends.start(col + j * kLanes);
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
      for (int j = 0; j < kSparseVectors; ++j) ends.store(row, col + j * kLanes, sums[j]);
    }
  }
}

}  // namespace

void multiply_floats(const Product& given) {
  const int depth = given.weights.cols, cols = given.weights.rows;
  const FloatProduct<Biased> product{
      given.input,
      {given.weights.packed->floats.front().values, depth, kPanelWidth, kPanelWidth * depth},
      {{given.output, given.residual}, given.bias}};
  if (given.is_sparse && depth % kSparseInputs == 0 && cols % (kSparseVectors * kLanes) == 0) {
    multiply_sparse(product, given.input.rows, cols);
  } else {
    multiply_in_tiles<kTileRows>(product, given.input.rows, cols);
  }
}

void gate_by_mix(const TensorView& mix, const TensorView& gates, const TensorView& values) {
  multiply_in_tiles<kTileRows>(
      FloatProduct<Gating>{mix, {gates.floats(), mix.cols, gates.stride, kPanelWidth}, {values}}, mix.rows, gates.cols);
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(gate_by_mix);

void multiply(const Product& product) {
  product.weights.packed->is_int8() ? multiply_int8(product) : HWY_DYNAMIC_DISPATCH(multiply_floats)(product);
}

void gate_by_mix(const TensorView& mix, const TensorView& gates, const TensorView& values) {
  HWY_DYNAMIC_DISPATCH(gate_by_mix)(mix, gates, values);
}

}  // namespace quell::cpu
#endif
