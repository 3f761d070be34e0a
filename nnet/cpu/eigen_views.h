#pragma once

#include <Eigen/Core>

#include "nnet/band/halves.h"

// Parts of fp32 tensors as Eigen arrays. Only the CPU back ends' sources include this.

namespace quell::cpu {

using RowArray = Eigen::Array<float, 1, Eigen::Dynamic>;
using FrameArray = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<RowArray> row_of(const TensorView& tensor, int row) { return {tensor.floats(row), tensor.cols}; }

inline Eigen::Map<FrameArray, 0, Eigen::OuterStride<>> rows_of(const TensorView& tensor, int first, int count) {
  return {tensor.floats(first), count, tensor.cols, Eigen::OuterStride<>(tensor.stride)};
}

/// The rows of a frame's bands.
inline auto frame_of(const TensorView& tensor, int frame) { return rows_of(tensor, frame * kBands, kBands); }

}  // namespace quell::cpu
