#include "nnet/cpu/forward_kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/forward_kernels.cpp"
#include <hwy/foreach_target.h>
// These two must follow it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// No wider than the padding of a row.
using Floats = hn::CappedTag<float, 16>;

// Three by four sums, with their operands, fill the 16 registers of AVX2.
constexpr int kBlockRows = 3;
constexpr int kBlockCols = 4;

// Both operands run along the sum, so neither needs packing. Columns past the end come from b's zero rows.
template <int Rows>
HWY_INLINE void multiply_block(const TensorView& a, const TensorView& b, const TensorView& c, int row, int col) {
  const Floats tag;
  hn::Vec<Floats> sums[Rows][kBlockCols];
  for (auto& sums_of_row : sums) std::fill_n(sums_of_row, kBlockCols, hn::Zero(tag));
  const float* left = a.floats(row);
  const float* right = b.floats(col);
  for (int k = 0; k < a.cols; k += static_cast<int>(hn::Lanes(tag))) {
    for (int j = 0; j < kBlockCols; ++j) {
      const auto weights = hn::LoadU(tag, right + j * b.stride + k);
      for (int i = 0; i < Rows; ++i)
        sums[i][j] = hn::MulAdd(hn::LoadU(tag, left + i * a.stride + k), weights, sums[i][j]);
    }
  }
  for (int i = 0; i < Rows; ++i) {
    for (int j = 0; j < kBlockCols; ++j) c.floats(row + i)[col + j] = hn::GetLane(hn::SumOfLanes(tag, sums[i][j]));
  }
}

void multiply_nt_tile(const TensorView& a, const TensorView& b, const TensorView& c, Tile tile) {
  const int end = tile.row + tile.rows;
  for (int col = tile.col; col < tile.col + tile.cols; col += kBlockCols) {
    int row = tile.row;
    for (; row + kBlockRows <= end; row += kBlockRows) multiply_block<kBlockRows>(a, b, c, row, col);
    for (; row < end; ++row) multiply_block<1>(a, b, c, row, col);
  }
}

// `activated`, on whole vectors: compilers do not vectorise its exponential.
void activate_row(float* x, const float* bias, int cols, Activation activation) {
  const Floats tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  const auto one = hn::Set(tag, 1.0F);
  const auto lowest = hn::Set(tag, -80.0F);  // Exp is accurate only while its result is finite.
  for (int col = 0; col < cols; col += lanes) {
    auto value = hn::LoadU(tag, x + col) + hn::LoadU(tag, bias + col);
    if (activation == Activation::relu) value = hn::IfThenZeroElse(value < hn::Zero(tag), value);
    if (activation == Activation::sigmoid) {
      const auto sigmoid = one / (one + hn::Exp(tag, hn::Neg(hn::Max(value, lowest))));
      value = hn::IfThenElse(hn::IsNaN(value), value, sigmoid);
    }
    hn::StoreU(value, tag, x + col);
  }
  std::fill(x + cols, x + round_up(cols, lanes), 0.0F);
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(multiply_nt_tile);
HWY_EXPORT(activate_row);

void multiply_nt_tile(const TensorView& a, const TensorView& b, const TensorView& c, Tile tile) {
  HWY_DYNAMIC_DISPATCH(multiply_nt_tile)(a, b, c, tile);
}

void activate_row(float* x, const float* bias, int cols, Activation activation) {
  HWY_DYNAMIC_DISPATCH(activate_row)(x, bias, cols, activation);
}

}  // namespace quell::cpu
#endif
