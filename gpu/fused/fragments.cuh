#pragma once

#include "gpu/kernels/launch.cuh"
#include "gpu/kernels/values.cuh"

// Squares of 16 by 16 values, spread over a warp as the tensor cores of Ampere and later cards take them.

namespace quell::gpu::fused {

constexpr int kSide = 16;

__device__ inline int lane() { return threadIdx.x % kWarp; }
__device__ inline int warp() { return threadIdx.x / kWarp; }
/// A lane has the rows `own_row()` and 8 more, and in each the two columns from `own_col()` on and those 8 further.
__device__ inline int own_row() { return lane() / 4; }
__device__ inline int own_col() { return lane() % 4 * 2; }

/// In bf16. Pair `p` lies `8 * (p % 2)` rows down and `8 * (p / 2)` columns across.
struct Fragment {
  uint32_t pairs[4];

  __device__ Fragment transposed() const {
    Fragment result{};
#if __CUDA_ARCH__ >= 800
    for (int p = 0; p < 4; ++p) {
      asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(result.pairs[p % 2 * 2 + p / 2]) : "r"(pairs[p]));
    }
#endif
    return result;
  }

  /// To unpadded rows of `cols` values.
  __device__ void write(Bf16* corner, int cols) const {
    for (int p = 0; p < 4; ++p)
      *reinterpret_cast<uint32_t*>(corner + (own_row() + 8 * (p % 2)) * cols + own_col() + 8 * (p / 2)) = pairs[p];
  }
};

/// The second factor of a product wants its pairs in neighbouring registers row by row. Loading a square in that order
/// spares four moves for each use.
struct SecondFactor {
  SecondFactor() = default;
  __device__ SecondFactor(const Fragment& square)
      : pairs{square.pairs[0], square.pairs[2], square.pairs[1], square.pairs[3]} {}

  uint32_t pairs[4];
};

/// In fp32, with each of a Fragment's pairs as two values.
struct Sums {
  float values[8];

  /// Whether a value is in the lane's first row or its second.
  __device__ static int half_of(int index) { return index / 2 % 2; }

  __device__ static Sums by_rows(const float (&of_row)[2]) {
    return {{of_row[0], of_row[0], of_row[1], of_row[1], of_row[0], of_row[0], of_row[1], of_row[1]}};
  }

  __device__ float& operator[](int index) { return values[index]; }
  __device__ float operator[](int index) const { return values[index]; }

  __device__ Fragment rounded() const {
    Fragment result;
    for (int p = 0; p < 4; ++p) result.pairs[p] = narrowed(float2{values[2 * p], values[2 * p + 1]});
    return result;
  }

  /// += a * b'
  __device__ void add_product([[maybe_unused]] const Fragment& a, [[maybe_unused]] const SecondFactor& b) {
#if __CUDA_ARCH__ >= 800
    for (int side = 0; side < 2; ++side) {
      float* const sums = values + 4 * side;
      asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3]), "r"(b.pairs[2 * side]),
            "r"(b.pairs[2 * side + 1]));
    }
#endif
  }

  /// To unpadded rows of `cols` values, of which the first `rows` exist.
  __device__ void write(float* corner, int cols, int rows) const {
    for (int p = 0; p < 4; ++p) {
      const int row = own_row() + 8 * (p % 2);
      if (row >= rows) continue;
      *reinterpret_cast<float2*>(corner + row * cols + own_col() + 8 * (p / 2)) = {values[2 * p], values[2 * p + 1]};
    }
  }
};

/// From global memory. The lane's two rows are given, so that they can be any.
__device__ inline Fragment fragment_of(const TensorView& tensor, int first_row, int second_row, int col) {
  const auto pair = [&](int row, int across) {
    return group_at<Bf16, 2>(tensor, row, col + own_col() + across).pairs[0];
  };
  return {{pair(first_row, 0), pair(second_row, 0), pair(first_row, 8), pair(second_row, 8)}};
}

}  // namespace quell::gpu::fused
