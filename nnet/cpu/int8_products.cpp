#include <algorithm>

#include "nnet/cpu/instruction_set.h"
#include "nnet/cpu/products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/int8_products.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include "nnet/cpu/byte_dots-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

namespace {

/// Rows of activations in eight bits.
struct Quantised {
  static constexpr int kRows = 32;

  alignas(64) float scales[kRows];
  alignas(64) float inverses[kRows];
  alignas(64) int32_t quads[kRows * Int8Weights::kMostInputs / 4];
};

HWY_INLINE void find_scales(Grid x, int rows, int cols, Quantised& result) {
  const Floats tag;
  const auto size = [](Vector value) HWY_ATTR { return hn::Abs(value); };
  const auto larger = [](Vector a, Vector b) HWY_ATTR { return hn::Max(a, b); };
  for (int first = 0; first < rows; first += kLanes) {
    const Vector peak = larger(reduce_rows(x, first, rows, cols, size, larger), hn::Set(tag, 1e-20F));
    hn::Store(peak * hn::Set(tag, 1.0F / 127), tag, result.scales + first);
    hn::Store(hn::Set(tag, 127.0F) / peak, tag, result.inverses + first);
  }
}

/// With the widest vectors that divide a quarter of a row.
template <int Lanes = kLanes>
HWY_INLINE void pack_quads(Grid x, int rows, int quads, Quantised& result) {
  if constexpr (Lanes > 4) {
    if (quads % Lanes != 0) return pack_quads<Lanes / 2>(x, rows, quads, result);
  }
  const hn::CappedTag<float, Lanes> tag;
  const hn::RebindToSigned<decltype(tag)> words;
  // Adding this rounds a value, and leaves 128 more than that in the lowest byte, with two zero bytes above it.
  const auto rounder = hn::Set(tag, 0x1p23F + 128);
  const auto flips = hn::Set(words, 0x4B000000 ^ (kInputsAreUnsigned ? 0 : static_cast<int32_t>(0x80808080)));
  for (int row = 0; row < rows; ++row) {
    const auto inverse = hn::Set(tag, result.inverses[row]);
    for (int quad = 0; quad < quads; quad += Lanes) {
      const auto byte = [&](int quarter) HWY_ATTR {
        return hn::BitCast(words, hn::MulAdd(hn::LoadU(tag, x.at(row, quarter * quads + quad)), inverse, rounder));
      };
      const auto low = byte(0) ^ hn::ShiftLeft<8>(byte(1));
      const auto high = hn::ShiftLeft<16>(byte(2)) ^ hn::ShiftLeft<24>(byte(3));
      hn::StoreU(low ^ high ^ flips, words, result.quads + row * quads + quad);
    }
  }
}

template <bool HasDot>
struct Int8Product {
  template <int Height, int Vectors>
  HWY_INLINE void tile(int row, int col) const {
    const Words words;
    WordVector totals[Height][Vectors];
    HWY_UNROLL(4)
    for (int i = 0; i < Height; ++i) {
      for (int j = 0; j < Vectors; ++j)
        totals[i][j] = kInputsAreUnsigned ? hn::Load(words, offsets + col + j * kLanes) : hn::Zero(words);
    }
    const int32_t* panel = weights + col / kPanelWidth * quads * kPanelWidth + col % kPanelWidth;
    const int32_t* inputs = input.quads + row * quads;
    const ptrdiff_t vector_step = kLanes == kPanelWidth ? quads * kPanelWidth : kLanes;
    for (const int32_t* const end = inputs + quads; inputs != end; inputs += 2, panel += 2 * kPanelWidth) {
      QuadPair factors[Vectors];
      for (int j = 0; j < Vectors; ++j)
        factors[j] = {hn::Load(words, panel + j * vector_step), hn::Load(words, panel + j * vector_step + kPanelWidth)};
      HWY_UNROLL(4)
      for (int i = 0; i < Height; ++i) {
        const QuadPair pair{hn::Set(words, inputs[i * quads]), hn::Set(words, inputs[i * quads + 1])};
        for (int j = 0; j < Vectors; ++j) totals[i][j] = add(totals[i][j], pair, factors[j]);
      }
    }
    HWY_UNROLL(4)
    for (int i = 0; i < Height; ++i) {
      const Vector scale = hn::Set(Floats(), input.scales[row + i]);
      for (int j = 0; j < Vectors; ++j) {
        const int at = col + j * kLanes;
        const Vector total = hn::ConvertTo(Floats(), totals[i][j]) * scale;
        sums.store(row + i, at, hn::MulAdd(total, hn::Load(Floats(), scales + at), bias.load(0, at)));
      }
    }
  }

  template <class Pair>
  HWY_INLINE static WordVector add(WordVector total, Pair inputs, Pair factors) {
    if constexpr (HasDot) {
      return add_dot(add_dot(total, inputs.first, factors.first), inputs.second, factors.second);
    } else {
      return add_products(total, inputs, factors);
    }
  }

  const Quantised& input;
  ptrdiff_t quads;
  const int32_t* weights;
  const float* scales;
  const int32_t* offsets;
  Grid bias;
  Sums sums;
};

template <bool HasDot>
HWY_NOINLINE void multiply_quantised(const Quantised& input, const Product& product, int first, int rows) {
  const Int8Weights& weights = product.weights.packed->int8;
  multiply_in_tiles<4>(Int8Product<HasDot>{input,
                                           product.weights.cols / 4,
                                           reinterpret_cast<const int32_t*>(weights.quads.data()),
                                           reinterpret_cast<const float*>(weights.scales.data()),
                                           reinterpret_cast<const int32_t*>(weights.offsets.data()),
                                           product.bias,
                                           {product.output.rows_from(first), product.residual.rows_from(first)}},
                       rows, product.weights.rows);
}

}  // namespace

void multiply_int8(const Product& product) {
  Quantised input;
  for (int first = 0; first < product.input.rows; first += Quantised::kRows) {
    const int rows = std::min(Quantised::kRows, product.input.rows - first);
    find_scales(product.input.rows_from(first), rows, product.input.cols, input);
    pack_quads(product.input.rows_from(first), rows, product.input.cols / 4, input);
    // NOLINTNEXTLINE(misc-redundant-expression): they are the same only where there is no such instruction.
    (uses_byte_dot() ? multiply_quantised<kMayHaveDot> : multiply_quantised<false>)(input, product, first, rows);
  }
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(multiply_int8);

void multiply_int8(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply_int8)(product); }

}  // namespace quell::cpu
#endif
