#pragma once

#include "gpu/kernels/values.cuh"

namespace quell::gpu {

/// A block of 256 threads sums a product of 32 by 32 values in fp32, 32 terms at a time. Each thread brings four
/// neighbouring values of either factor, and gets four of the result: those at `row()` and `col()`.
class SquareProduct {
 public:
  static constexpr int kSide = 32;
  static constexpr int kThreads = 256;
  using Four = Group<float, 4>;

  /// Which way the sum runs through a factor.
  enum class Terms { down, across };

  __device__ static int row() { return threadIdx.x / kFours; }
  __device__ static int col() { return threadIdx.x % kFours * 4; }

  __device__ SquareProduct() {
    __shared__ Square memory[kTeams];
    squares_ = memory;
  }

  template <Terms Left, Terms Right>
  __device__ void add(const Four& left, const Four& right) {
    put<Left>(left, squares_[0]);
    put<Right>(right, squares_[1]);
    __syncthreads();
#pragma unroll
    for (int own = 0; own < kSide / kTeams; ++own) {
      const int term = team() * (kSide / kTeams) + own;
      const Four a = at(squares_[0], term, row() % kFours * 4);
      const Four b = at(squares_[1], term, col());
      for (int i = 0; i < 16; ++i) sums_[i / 4][i % 4] += a[i / 4] * b[i % 4];
    }
    __syncthreads();
  }

  __device__ Four total() {
    for (int i = 0; i < 4; ++i) at(squares_[team()], row() % kFours * 4 + i, col()) = sums_[i];
    __syncthreads();
    Four total{};
    for (int other = 0; other < kTeams; ++other) {
      const Four part = at(squares_[other], row(), col());
      for (int i = 0; i < 4; ++i) total[i] += part[i];
    }
    return total;
  }

 private:
  static constexpr int kFours = kSide / 4;
  /// Each takes some of the terms, so that a thread has four by four sums and reads little for each.
  static constexpr int kTeams = 4;
  using Square = Four[kSide][kFours];

  __device__ static int team() { return row() / kFours; }
  /// In this order, a column too is spread over all banks.
  __device__ static Four& at(Square& square, int down, int across) { return square[down][across / 4 ^ down / 4]; }

  template <Terms Way>
  __device__ static void put(const Four& values, Square& square) {
    if constexpr (Way == Terms::down) {
      at(square, row(), col()) = values;
    } else {
      for (int i = 0; i < 4; ++i) at(square, col() + i, row())[row() % 4] = values[i];
    }
  }

  Square* squares_;
  Four sums_[4] = {};
};

}  // namespace quell::gpu
