#pragma once

#include "gpu/fused/copies.cuh"
#include "gpu/fused/fragments.cuh"

namespace quell::gpu::fused {

/// How a tile is used, besides square by square. Gaps spread such an access over all banks.
enum class Access { squares, rows };

/// A bf16 matrix in shared memory, in blocks of 8 by 8 values, which is how the tensor cores read it.
template <int Rows, int Cols, Access Use = Access::squares>
struct alignas(Use == Access::squares ? 128 : 16) Tile {
  // In bytes, from one block to the next.
  static constexpr unsigned kAcross = Use == Access::rows ? 144 : 128;
  static constexpr unsigned kDown = Cols / 8 * kAcross;

  char bytes[Rows / 8 * kDown];

  // The square with this corner, as either factor of a product.
  __device__ Fragment first_at(int row, int col) const { return square<Fragment, false, true>(row, col); }
  __device__ SecondFactor second_at(int row, int col) const { return square<SecondFactor, false, false>(row, col); }
  __device__ Fragment first_transposed_at(int row, int col) const { return square<Fragment, true, false>(row, col); }
  __device__ SecondFactor second_transposed_at(int row, int col) const {
    return square<SecondFactor, true, true>(row, col);
  }

  __device__ void put(int row, int col, const Fragment& values) {
    char* const first = bytes + offset(row, col) + 4 * lane();
    for (int p = 0; p < 4; ++p) *reinterpret_cast<uint32_t*>(first + p % 2 * kDown + p / 2 * kAcross) = values.pairs[p];
  }

  __device__ Group<Bf16, 4>& four(int row, int col) {
    return reinterpret_cast<Group<Bf16, 4>&>(bytes[offset(row, col)]);
  }
  __device__ const Group<Bf16, 4>& four(int row, int col) const {
    return reinterpret_cast<const Group<Bf16, 4>&>(bytes[offset(row, col)]);
  }

  /// The block's `Threads` start to copy a row of `tensor` into each row. `source` gives it, or a negative number for
  /// zeros. `await_copies` waits for it.
  template <int Threads, class Source>
  __device__ void fetch(const TensorView& tensor, const Source& source) {
    constexpr int kRowsAtOnce = Threads / kChunks;
    const int own = threadIdx.x / kChunks;
#pragma unroll
    for (int first = 0; first < Rows; first += kRowsAtOnce) {
      if (first + kRowsAtOnce > Rows && first + own >= Rows) break;
      const int from = source(first + own);
      start_copy(&group_at<Bf16, 8>(tensor, max(from, 0), fetched_col()),
                 address(own, fetched_col()) + offset(first, 0), from >= 0);
    }
  }

  /// The first of the eight that the thread copies.
  __device__ static int fetched_col() { return threadIdx.x % kChunks * 8; }

  __device__ uint32_t address(int row, int col) const { return __cvta_generic_to_shared(bytes) + offset(row, col); }

 private:
  static constexpr int kChunks = Cols / 8;

  __device__ static unsigned offset(unsigned row, unsigned col) {
    return row / 8 * kDown + row % 8 * 16 + col / 8 * kAcross + col % 8 * sizeof(Bf16);
  }

  /// Its quarters come down and then across, or the other way.
  template <class Square, bool Transposes, bool GoesDown>
  __device__ Square square(int row, int col) const {
    const unsigned first = lane() / 8 % 2, second = lane() / 16;
    return load<Square, Transposes>(address(row, col) + lane() % 8 * 16 + (GoesDown ? first : second) * kDown +
                                    (GoesDown ? second : first) * kAcross);
  }

  /// Each lane names a row of one of four blocks.
  template <class Result, bool Transposes>
  __device__ static Result load([[maybe_unused]] uint32_t from) {
    Result result{};
#if __CUDA_ARCH__ >= 800
    uint32_t (&pairs)[4] = result.pairs;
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
    return result;
  }
};

}  // namespace quell::gpu::fused
