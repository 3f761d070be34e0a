#pragma once

#include "gpu/kernels/launch.cuh"

// Sums over threads, in a fixed order. Threads whose indices agree modulo `columns`, a power of two up to 32, add up
// together, and each of them gets the total.

namespace quell::gpu {

template <class T>
__device__ T warp_sum(T value, int columns = 1) {
  for (int distance = kWarp / 2; distance >= columns; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// For one-dimensional blocks of whole warps. All threads must call it.
template <class T>
__device__ T block_sum(T value, int columns = 1) {
  constexpr int kMostWarps = 32;
  __shared__ T of_warp[kMostWarps][kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  of_warp[threadIdx.x / kWarp][lane] = warp_sum(value, columns);
  __syncthreads();
  T total = 0;
  for (unsigned warp = 0; warp < blockDim.x / kWarp; ++warp) total += of_warp[warp][lane];
  __syncthreads();  // The next call writes the same memory.
  return total;
}

}  // namespace quell::gpu
