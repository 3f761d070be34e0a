#pragma once

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/values.cuh"
#include "nnet/band/halves.h"

// A block takes a tile of 64 columns of one frame's bands at a time, eight threads to a band. In bf16 at width 64, a
// warp then moves 512 bytes in a row.

namespace quell::gpu {

constexpr int kGroupWidth = 8;
constexpr int kTileGroups = 8;
constexpr int kTileCols = kTileGroups * kGroupWidth;
constexpr int kTileThreads = kBands * kTileGroups;

using Floats = Group<float, kGroupWidth>;

__device__ inline int band_in_tile() { return threadIdx.x / kTileGroups; }
__device__ inline int col_in_tile() { return threadIdx.x % kTileGroups * kGroupWidth; }

__device__ inline Floats load_or_zero(const TensorView& tensor, int row, int col) {
  return col < tensor.cols ? load<kGroupWidth>(tensor, row, col) : Floats{};
}

/// Over the threads of a band, which all get the total.
__device__ inline float sum_along_row(float value) {
  for (int distance = 1; distance < kTileGroups; distance *= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// Where a block leaves its part of a sum for `add_parts`.
__device__ inline TensorView part_of_block(void* workspace, TensorView sums) {
  sums.data = static_cast<float*>(workspace) + int64_t{blockIdx.x} * sums.rows * sums.stride;
  return sums;
}

}  // namespace quell::gpu
