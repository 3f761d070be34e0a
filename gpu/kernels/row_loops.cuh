#pragma once

#include <algorithm>
#include <bit>

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/values.cuh"
#include "nnet/ops/operation.h"

// The loops that operations are written with. A thread takes a group of eight values of a row at a time.

namespace quell::gpu {

constexpr int kGroupWidth = 8;
using Floats = Group<float, kGroupWidth>;

__device__ inline Floats load_group(const TensorView& tensor, int row, int col) {
  return load<kGroupWidth>(tensor, row, col);
}

__device__ inline Floats load_or_zero(const TensorView& tensor, int row, int col) {
  return row < tensor.rows && col < tensor.cols ? load_group(tensor, row, col) : Floats{};
}

/// What `formula` makes of the values at each place of some groups.
template <class Formula, class... Groups>
__device__ Floats each(const Formula& formula, const Groups&... groups) {
  Floats result;
#pragma unroll
  for (int i = 0; i < kGroupWidth; ++i) result[i] = formula(groups[i]...);
  return result;
}

__device__ inline Floats operator+(const Floats& a, const Floats& b) {
  return each([](float x, float y) { return x + y; }, a, b);
}
__device__ inline Floats operator*(const Floats& a, const Floats& b) {
  return each([](float x, float y) { return x * y; }, a, b);
}
__device__ inline Floats operator*(float factor, const Floats& a) {
  return each([factor](float x) { return factor * x; }, a);
}

__device__ inline float sigmoid_of(float x) { return activated(Activation::sigmoid, x); }

/// Writes the gradient by a group of an input.
template <int Width>
__device__ void give(const InputGradient& gradient, int row, int col, Group<float, Width> values) {
  if (gradient.plus.data != nullptr) {
    const auto more = load<Width>(gradient.plus, row, col);
    for (int i = 0; i < Width; ++i) values[i] += more[i];
  }
  store(gradient.to, row, col, values);
}

constexpr int kLoopThreads = 256;

template <class Work>
__global__ void each_group_kernel(unsigned rows, unsigned groups, const __grid_constant__ Work work) {
  const unsigned rows_at_once = kLoopThreads / min(groups, kLoopThreads);
  const unsigned row = blockIdx.x * rows_at_once + threadIdx.x / groups;
  await_earlier_kernels();
  if (row >= rows || threadIdx.x / groups >= rows_at_once) return;
  for (unsigned group = threadIdx.x % groups; group < groups; group += kLoopThreads) work(row, group * kGroupWidth);
}

/// Calls `work` with the row and the first column of each group of a tensor.
template <class Work>
void for_each_group(const Queue& queue, const TensorView& tensor, const Work& work) {
  const int groups = divide_up(tensor.cols, kGroupWidth);
  const dim3 blocks(divide_up(tensor.rows, kLoopThreads / std::min(groups, kLoopThreads)));
  launch(queue, each_group_kernel<Work>, {blocks, kLoopThreads}, tensor.rows, groups, work);
}

/// For sums, a block takes a tile at a time, with a thread for each group. It has whole rows of up to 256 columns.
inline dim3 tile_for(int cols) {
  const unsigned groups = std::min<unsigned>(std::bit_ceil<unsigned>(divide_up(cols, kGroupWidth)), kWarp);
  return {groups, kLoopThreads / groups};
}

__device__ inline int tile_rows() { return blockDim.y; }
__device__ inline int tile_cols() { return blockDim.x * kGroupWidth; }
__device__ inline int row_in_tile() { return threadIdx.y; }
__device__ inline int col_in_tile() { return threadIdx.x * kGroupWidth; }

/// Over the threads of a row, which all get the total.
__device__ inline float sum_along_row(float value) {
#pragma unroll
  for (unsigned distance = 1; distance < kWarp; distance *= 2) {
    const float other = __shfl_xor_sync(~0U, value, distance);
    if (distance < blockDim.x) value += other;
  }
  return value;
}

/// Where a part of a sum goes for `add_parts`.
__device__ inline TensorView part_of_sum(void* workspace, TensorView sums, int part) {
  sums.data = static_cast<float*>(workspace) + int64_t{part} * sums.rows * sums.stride;
  return sums;
}

// The blocks of one part are neighbours, so that what they all read comes from memory once.
template <class Term>
__global__ void sum_kernel(int count, const __grid_constant__ Term term, void* workspace, TensorView sums) {
  __shared__ Floats totals[kLoopThreads];
  await_earlier_kernels();
  const int across = divide_up(sums.cols, tile_cols());
  const int first_col = blockIdx.x % across * tile_cols();
  const int row = blockIdx.x / across % sums.rows;
  const int part = blockIdx.x / across / sums.rows;
  const int step = gridDim.x / across / sums.rows * tile_rows();
  Floats total{};
#pragma unroll 4
  for (int first = part * tile_rows(); first < count; first += step) {
    total = total + term(first + row_in_tile(), row, first_col + col_in_tile());
  }
  totals[row_in_tile() * blockDim.x + threadIdx.x] = total;
  __syncthreads();
  const int col = row_in_tile() * blockDim.x + threadIdx.x;
  if (col >= tile_cols() || first_col + col >= sums.cols) return;
  float sum = 0;
  for (int group = col / kGroupWidth; group < kLoopThreads; group += blockDim.x)
    sum += totals[group][col % kGroupWidth];
  part_of_sum(workspace, sums, part).floats(row)[first_col + col] = sum;
}

/// Sets each group of `sums` to the sum of `count` terms. `term` takes an index and the group's row and first column.
/// Whole warps call it, so the index and the column may lie past their ends; it must then give zeros.
template <class Term>
void sum_terms(const Queue& queue, int count, const Term& term, TensorView sums) {
  const dim3 tile = tile_for(sums.cols);
  const int parts = parts_for(queue, divide_up<int>(count, tile.y * sums.rows), sums);
  const dim3 blocks(parts * sums.rows * divide_up<int>(sums.cols, tile.x * kGroupWidth));
  launch(queue, sum_kernel<Term>, {blocks, tile}, count, term, queue.workspace, sums);
  add_parts(queue, parts, sums);
}

}  // namespace quell::gpu
