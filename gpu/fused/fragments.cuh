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
  __device__ void write(float* corner, int cols, int rows = kSide) const {
    for (int p = 0; p < 4; ++p) {
      const int row = own_row() + 8 * (p % 2);
      if (row >= rows) continue;
      *reinterpret_cast<float2*>(corner + row * cols + own_col() + 8 * (p / 2)) = {values[2 * p], values[2 * p + 1]};
    }
  }

  __device__ void write_transposed(float* corner, int cols) const {
    for (int i = 0; i < 8; ++i)
      corner[(own_col() + i % 2 + 8 * (i / 4)) * cols + own_row() + 8 * half_of(i)] = values[i];
  }
};

/// From global memory. The lane's two rows are given, so that they can be any.
__device__ inline Fragment fragment_of(const TensorView& tensor, int first_row, int second_row, int col) {
  const auto pair = [&](int row, int across) {
    return group_at<Bf16, 2>(tensor, row, col + own_col() + across).pairs[0];
  };
  return {{pair(first_row, 0), pair(second_row, 0), pair(first_row, 8), pair(second_row, 8)}};
}

/// A bf16 matrix in shared memory. Its padding spreads any eight rows over all banks.
template <int Rows, int Cols>
struct alignas(16) Tile {
  Bf16 values[Rows][Cols + 8];

  // The square with this corner, as either factor of a product.
  __device__ Fragment first_at(int row, int col) const { return load<Fragment, false, true>(row, col); }
  __device__ SecondFactor second_at(int row, int col) const { return load<SecondFactor, false, false>(row, col); }
  __device__ Fragment first_transposed_at(int row, int col) const { return load<Fragment, true, false>(row, col); }
  __device__ SecondFactor second_transposed_at(int row, int col) const {
    return load<SecondFactor, true, true>(row, col);
  }

  __device__ void put(int row, int col, const Fragment& square) {
    for (int p = 0; p < 4; ++p) {
      reinterpret_cast<uint32_t&>(values[row + own_row() + 8 * (p % 2)][col + own_col() + 8 * (p / 2)]) =
          square.pairs[p];
    }
  }

  __device__ Group<Bf16, 4>& four(int row, int col) { return reinterpret_cast<Group<Bf16, 4>&>(values[row][col]); }
  __device__ const Group<Bf16, 4>& four(int row, int col) const {
    return reinterpret_cast<const Group<Bf16, 4>&>(values[row][col]);
  }

  /// The block's `Threads` start to copy a row of `tensor` into each row. `source` gives it, or a negative number for
  /// zeros. `await_copies` waits for it.
  template <int Threads, class Source>
  __device__ void fetch(const TensorView& tensor, const Source& source) {
#pragma unroll
    for (int first = 0; first < Rows; first += Threads / kChunks) {
      const int row = first + threadIdx.x / kChunks;
      if (first + Threads / kChunks > Rows && row >= Rows) break;
      [[maybe_unused]] const int from = source(row);
#if __CUDA_ARCH__ >= 800
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address(row, fetched_col())),
                   "l"(&group_at<Bf16, 8>(tensor, max(from, 0), fetched_col())), "r"(from < 0 ? 0 : 16)
                   : "memory");
#endif
    }
  }

  /// The first of the eight that the thread copies.
  __device__ static int fetched_col() { return threadIdx.x % kChunks * 8; }

 private:
  static constexpr int kChunks = Cols / 8;

  __device__ uint32_t address(int row, int col) const { return __cvta_generic_to_shared(&values[row][col]); }

  /// The square's quarters come down and then across, or the other way.
  template <class Square, bool Transposes, bool GoesDown>
  __device__ Square load(int row, int col) const {
    const int quarter = lane() / 8;
    [[maybe_unused]] const uint32_t from =
        address(lane() % 8 + 8 * (GoesDown ? quarter % 2 : quarter / 2), 8 * (GoesDown ? quarter / 2 : quarter % 2)) +
        sizeof(Bf16) * (row * (Cols + 8) + col);
    Square square{};
#if __CUDA_ARCH__ >= 800
    uint32_t(&pairs)[4] = square.pairs;
    if constexpr (Transposes) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                   : "r"(from)
                   : "memory");
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                   : "r"(from)
                   : "memory");
    }
#endif
    return square;
  }
};

/// Closes a group of copies.
__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for the block, and for all of its copies but the latest `Pending` groups.
template <int Pending>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
  __syncthreads();
}

}  // namespace quell::gpu::fused
