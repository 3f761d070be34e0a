// What the kernels that are compiled for each instruction set have in common. Highway includes it once for each.
#if defined(QUELL_NNET_CPU_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUELL_NNET_CPU_VECTORS_INL_H
#undef QUELL_NNET_CPU_VECTORS_INL_H
#else
#define QUELL_NNET_CPU_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "nnet/cpu/packed_weights.h"

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kPanelWidth>;
using Vector = hn::Vec<Floats>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));

/// Rows of a tensor. Kernels hold these by value, so that the compiler knows that no store changes them.
struct Grid {
  Grid(const TensorView& tensor) : data(tensor.floats()), stride(tensor.stride) {}

  HWY_INLINE float* at(int row, int col) const { return data + row * stride + col; }
  HWY_INLINE Vector load(int row, int col) const { return hn::LoadU(Floats(), at(row, col)); }
  HWY_INLINE void store(int row, int col, Vector value) const { hn::StoreU(value, Floats(), at(row, col)); }

  float* data;
  ptrdiff_t stride;
};

/// Lane `i` of the result joins all the lanes of `vectors[i]`, in an order that is the same for each.
template <int Count = kLanes, class Join, class Tag = Floats>
HWY_INLINE Vector join_lanes(const hn::Vec<Tag>* vectors, const Join& join) {
  if constexpr (Count == 1) {
    return vectors[0];
  } else {
    const hn::Vec<Tag> low = join_lanes<Count / 2>(vectors, join);
    const hn::Vec<Tag> high = join_lanes<Count / 2>(vectors + Count / 2, join);
    return join(ConcatEven(Tag(), high, low), ConcatOdd(Tag(), high, low));
  }
}

/// Lane `i` of the result is the `join` of `map` over row `first + i`. Lanes beyond the `rows` repeat the last.
template <class Map, class Join>
HWY_INLINE Vector reduce_rows(Grid x, int first, int rows, int cols, const Map& map, const Join& join) {
  Vector parts[kLanes];
  const auto take_rows = [&](auto last_row) HWY_ATTR {
    const auto at = [&](int i, int col) HWY_ATTR { return map(x.load(first + std::min<int>(i, last_row), col)); };
    HWY_UNROLL(16)
    for (int i = 0; i < kLanes; ++i) parts[i] = at(i, 0);
    for (int col = kLanes; col < cols; col += kLanes) {
      HWY_UNROLL(16)
      for (int i = 0; i < kLanes; ++i) parts[i] = join(parts[i], at(i, col));
    }
  };
  first + kLanes <= rows ? take_rows(std::integral_constant<int, kLanes - 1>()) : take_rows(rows - 1 - first);
  return join_lanes(parts, join);
}

/// Where a product puts its sums.
struct Sums {
  HWY_INLINE void store(int row, int col, Vector sum) const {
    output.store(row, col, residual.data == nullptr ? sum : sum + residual.load(row, col));
  }

  Grid output, residual;
};

template <int Tall, int Vectors, class Product>
HWY_INLINE void multiply_columns(const Product& product, int rows, int col) {
  constexpr int kShort = 4;
  int row = 0;
  if constexpr (Tall > kShort) {
    // 32 rows are best cut as four tall tiles and two short ones.
    const int tall_rows = rows - rows % (rows % Tall == 0 ? Tall : 2 * Tall);
    for (; row < tall_rows; row += Tall) product.template tile<Tall, Vectors>(row, col);
  }
  for (; row + kShort <= rows; row += kShort) product.template tile<kShort, Vectors>(row, col);
  for (; row < rows; ++row) product.template tile<1, Vectors>(row, col);
}

/// Covers a product's result with the largest tiles whose sums fit the registers: 32 in AVX-512, else 16.
template <int Tall, int Vectors = (kLanes == kPanelWidth ? 4 : 2), class Product>
HWY_INLINE void multiply_in_tiles(const Product product, int rows, int cols, int col = 0) {
  for (; col + Vectors * kLanes <= cols; col += Vectors * kLanes) multiply_columns<Tall, Vectors>(product, rows, col);
  if constexpr (Vectors * kLanes > kPanelWidth) multiply_in_tiles<Tall, Vectors / 2>(product, rows, cols, col);
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
