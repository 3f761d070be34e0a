#pragma once

#include <cstdint>

#include "base/arithmetic.h"

namespace quell {

namespace cpu {
struct PackedWeights;
}

enum class Precision { fp32, bf16 };

/// What a back end that packs weights may do to them.
enum class Packing { exact, int8 };

constexpr int size_of(Precision precision) { return precision == Precision::fp32 ? 4 : 2; }

/// A row-major matrix in a device's memory, which someone else owns.
///
/// Rows are padded to a multiple of 16 values or more, and the whole to a multiple of 8 rows. Padding is zero and
/// every operation keeps it so: kernels may then work in whole vectors, and products on sizes rounded up to 8.
struct TensorView {
  void* data = nullptr;
  Precision precision = Precision::fp32;
  int rows = 0;
  int cols = 0;
  int stride = 0;                              ///< Values from one row to the next.
  const cpu::PackedWeights* packed = nullptr;  ///< The same values as `Backend::pack` lays them out, if it has.

  /// The start of a row of an fp32 tensor.
  QUELL_HOST_DEVICE float* floats(int row = 0) const { return static_cast<float*>(data) + int64_t{row} * stride; }

  TensorView first_rows(int count) const { return {data, precision, count, cols, stride}; }
  /// Its padding is then other columns, so it must start and end at multiples of 8.
  TensorView columns(int first, int count) const {
    if (data == nullptr) return {};
    return {static_cast<char*>(data) + first * size_of(precision), precision, rows, count, stride};
  }
  /// Without data if this has none.
  TensorView rows_from(int first) const {
    if (data == nullptr) return {};
    return {static_cast<char*>(data) + int64_t{first} * stride * size_of(precision), precision, rows - first, cols,
            stride};
  }
};

/// Throws, giving both shapes, unless `tensor` is `rows` by `cols`. `what` is its role in the operation.
void require_shape(const TensorView& tensor, int rows, int cols, const char* what);

/// Which operands of a product are transposed, in the letters of BLAS. A layer has one product of each kind.
enum class Transposed {
  nt,  ///< a * b': inputs and weights give outputs.
  nn,  ///< a * b: output errors and weights give input errors.
  tn,  ///< a' * b: output errors and inputs give the weights' gradient.
};

/// Checks that `c` can hold the product, and returns the length of its sums.
int product_depth(Transposed transposed, const TensorView& a, const TensorView& b, const TensorView& c);

}  // namespace quell
