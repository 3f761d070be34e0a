#pragma once

#include <cuda_bf16.h>

#include "nnet/tensor_view.h"

namespace quell::gpu {

using Bf16 = __nv_bfloat16;

/// Neighbouring values of a row, aligned so that they move in accesses of up to 16 bytes.
template <class T, int Width>
struct alignas(sizeof(T) * Width < 16 ? sizeof(T) * Width : 16) Group {
  T values[Width];

  __device__ T& operator[](int i) { return values[i]; }
  __device__ const T& operator[](int i) const { return values[i]; }
};

/// Kept in pairs: the compiler moves an array of bf16 one value at a time.
template <int Width>
struct alignas(2 * Width < 16 ? 2 * Width : 16) Group<Bf16, Width> {
  uint32_t pairs[Width / 2];
};

/// The group that starts at a column which is a multiple of `Width`.
template <class T, int Width>
__device__ Group<T, Width>& group_at(const TensorView& tensor, int row, int col) {
  return *reinterpret_cast<Group<T, Width>*>(static_cast<T*>(tensor.data) + int64_t{row} * tensor.stride + col);
}

template <int Width>
__device__ Group<float, Width> widened(Group<float, Width> group) {
  return group;
}

/// Two floats as bf16, the first in the low half.
__device__ inline uint32_t narrowed(float2 pair) {
  const __nv_bfloat162 rounded = __float22bfloat162_rn(pair);
  return reinterpret_cast<const uint32_t&>(rounded);
}

__device__ inline float2 widened(uint32_t pair) {
  return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xFFFF0000)};
}

template <int Width>
__device__ Group<float, Width> widened(Group<Bf16, Width> group) {
  Group<float, Width> wide;
  for (int i = 0; i < Width / 2; ++i) {
    const float2 pair = widened(group.pairs[i]);
    wide[2 * i] = pair.x;
    wide[2 * i + 1] = pair.y;
  }
  return wide;
}

template <int Width>
__device__ Group<Bf16, Width> narrowed(const Group<float, Width>& group) {
  Group<Bf16, Width> narrow;
  for (int i = 0; i < Width / 2; ++i) narrow.pairs[i] = narrowed(float2{group[2 * i], group[2 * i + 1]});
  return narrow;
}

template <int Width>
__device__ Group<float, Width> load(const TensorView& tensor, int row, int col) {
  return tensor.precision == Precision::fp32 ? group_at<float, Width>(tensor, row, col)
                                             : widened(group_at<Bf16, Width>(tensor, row, col));
}

/// Rounds to the tensor's precision, and keeps its padding at zero.
template <int Width>
__device__ void store(const TensorView& tensor, int row, int col, Group<float, Width> group) {
  if (col + Width > tensor.cols) {
    for (int i = 0; i < Width; ++i) group[i] = col + i < tensor.cols ? group[i] : 0.0F;
  }
  if (tensor.precision == Precision::fp32) {
    group_at<float, Width>(tensor, row, col) = group;
  } else {
    group_at<Bf16, Width>(tensor, row, col) = narrowed(group);
  }
}

}  // namespace quell::gpu
