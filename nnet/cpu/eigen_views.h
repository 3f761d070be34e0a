#pragma once

#include <Eigen/Core>

#include "nnet/cpu/rows.h"

// Parts of fp32 tensors as Eigen arrays. Only sources that compute on the CPU include this.

namespace quell::cpu {

using RowArray = Eigen::Array<float, 1, Eigen::Dynamic>;
using FrameArray = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<RowArray> row_of(const TensorView& tensor, int row) { return {tensor.floats(row), tensor.cols}; }

inline auto Rows::of(const TensorView& tensor) const {
  return Eigen::Map<FrameArray, 0, Eigen::OuterStride<>>(tensor.floats(first), count, tensor.cols,
                                                         Eigen::OuterStride<>(tensor.stride));
}

inline auto all_of(const TensorView& tensor) { return Rows{0, tensor.rows}.of(tensor); }

}  // namespace quell::cpu
