#pragma once

#include <cuda.h>

#include <cstdint>

#include "gpu/fused/warpgroup_order.cuh"
#include "gpu/kernels/launch.cuh"
#include "gpu/kernels/values.cuh"

// Hopper's asynchronous instructions, as the PTX manual defines them: barriers in shared memory, the tensor copy
// engine, and matrix products by a warpgroup of four warps.

namespace quell::gpu::hopper {

constexpr int kWarpgroup = 128;

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// This warp's place in the block, in a form that the compiler knows to be the same for all its threads.
__device__ inline int warp_index() { return __shfl_sync(~0U, static_cast<int>(threadIdx.x) / kWarp, 0); }

/// True for one thread of the warp. Unlike a test of the lane, it lets the compiler keep to uniform registers.
__device__ inline bool is_elected() {
  uint32_t elected = 0;
  asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }" : "=r"(elected));
  return elected != 0;
}

/// Waits for all threads of the cluster. It orders no writes, which spares a microsecond's fence.
__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

/// Waits for `Threads` threads at one of the block's barriers; number 0 is that of __syncthreads.
template <int Threads>
__device__ void meet(int barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

/// Has the copy engine bring a run of memory into the second-level cache.
__device__ inline void prefetch(const void* start, uint32_t bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start), "r"(bytes));
}

__device__ inline void prefetch(const CUtensorMap& tensor) { asm volatile("prefetch.tensormap [%0];" ::"l"(&tensor)); }

/// Completes a phase, and starts the next, when all its arrivals and expected bytes are in.
struct Barrier {
  uint64_t state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals));
  }

  /// Shows the initialised barriers to the copy engine.
  __device__ static void publish() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  /// Arrives at this barrier's twin in another block of the cluster.
  __device__ void arrive_in_block(uint32_t rank) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::
            "r"(shared_address(this)),
        "r"(rank)
        : "memory");
  }

  __device__ void arrive_expecting(uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  /// Waits for the end of the phase with this parity. A new barrier counts as just past an odd one.
  __device__ void wait(uint32_t parity) {
    asm volatile(
        "{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1; @!over bra again; }" ::"r"(
            shared_address(this)),
        "r"(parity)
        : "memory");
  }
};

/// A square of a bf16 tensor in shared memory. Its 128-byte rows are swizzled, so that no access conflicts on banks.
struct alignas(1024) Box {
  static constexpr int kSide = 64;
  static constexpr int kChunk = 8;  ///< Values that the swizzle moves together.
  Group<Bf16, kChunk> chunks[kSide][kSide / kChunk];

  __device__ Group<Bf16, kChunk>& chunk(int row, int index) { return chunks[row][index ^ (row & 7)]; }

  /// Starts a copy that `done` counts. Whatever lies outside the tensor arrives as zeros. With `ToPair`, one read
  /// fills this box, and counts at this barrier, in both blocks of a cluster of two.
  template <bool ToPair = false>
  __device__ void load(const CUtensorMap& tensor, int row, int col, Barrier& done) {
    if constexpr (ToPair) {
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          " [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(this)),
          "l"(&tensor), "r"(col), "r"(row), "r"(shared_address(&done)), "h"(uint16_t{0b11})
          : "memory");
    } else {
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
          " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(this)),
          "l"(&tensor), "r"(col), "r"(row), "r"(shared_address(&done))
          : "memory");
    }
  }
};

/// One product instruction sums over this many values.
constexpr int kSliceDepth = 16;

/// Tells the tensor cores where the slices of an operand are: in one box, and in those after it if it is wider than 64.
/// `SumsDown` says that the sum runs down the rows of the operand rather than along them.
template <bool SumsDown>
class Operand {
 public:
  __device__ explicit Operand(const Box& box) : start_((shared_address(&box) & 0x3FFFF) / 16) {
    // Keeps the compiler from moving every descriptor out of a kernel's loop, where they would crowd out the sums.
    asm volatile("" : "+r"(start_));
  }

  __device__ uint64_t slice(int index) const {
    constexpr uint32_t kRowBytes = Box::kSide * sizeof(Bf16);
    constexpr uint32_t kSliceBytes = kSliceDepth * (SumsDown ? kRowBytes : sizeof(Bf16));
    constexpr uint32_t kToNextBox = sizeof(Box) / 16 << 16;
    constexpr uint64_t kToNextEightRows = uint64_t{8} * kRowBytes / 16 << 32;
    constexpr uint64_t kSwizzled128 = uint64_t{1} << 62;
    return kSwizzled128 | kToNextEightRows | (start_ + kToNextBox + index * kSliceBytes / 16);
  }

 private:
  uint32_t start_;
};

#define QUELL_NAMES_32                                                                                        \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, " \
  "%23, %24, %25, %26, %27, %28, %29, %30, %31"
#define QUELL_NAMES_64                                                                                        \
  QUELL_NAMES_32                                                                                              \
  ", "                                                                                                        \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, " \
  "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define QUELL_NAMES_128                                                                                          \
  QUELL_NAMES_64                                                                                                 \
  ", "                                                                                                           \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, "    \
  "%85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, "    \
  "%105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, " \
  "%123, %124, %125, %126, %127"
#define QUELL_4_SUMS(i) "+f"(values[i]), "+f"(values[(i) + 1]), "+f"(values[(i) + 2]), "+f"(values[(i) + 3])
#define QUELL_16_SUMS(i) QUELL_4_SUMS(i), QUELL_4_SUMS((i) + 4), QUELL_4_SUMS((i) + 8), QUELL_4_SUMS((i) + 12)
#define QUELL_32_SUMS(i) QUELL_16_SUMS(i), QUELL_16_SUMS((i) + 16)
#define QUELL_OPERANDS "l"(a.slice(i)), "l"(b.slice(i)), "n"(int{ASumsDown}), "n"(int{BSumsDown})

/// A warpgroup's 64 rows of sums, 16 to a warp, in pairs of neighbours along a row.
template <int Cols>
struct Accumulator {
  static constexpr int kWarpRows = 16;
  float values[Cols / 2];

  /// Calls `visit` with the row within the warp's 16, the first column and the values of each of this thread's pairs.
  template <class Visit>
  __device__ void for_each_pair(Visit visit) const {
    const int lane = threadIdx.x % kWarp;
#pragma unroll
    for (int i = 0; i < Cols / 2; i += 2) {
      visit(lane / 4 + i % 4 * 4, i / 4 * 8 + lane % 4 * 2, float2{values[i], values[i + 1]});
    }
  }

  /// Starts to add the product of a box's depth of two operands.
  template <bool ASumsDown, bool BSumsDown>
  __device__ void start_product(Operand<ASumsDown> a, Operand<BSumsDown> b) {
    pin();
    warpgroup::begin();
#pragma unroll
    for (int i = 0; i < Box::kSide / kSliceDepth; ++i) {
      if constexpr (Cols == 64) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" QUELL_NAMES_32
                     "}, %32, %33, 1, 1, 1, %34, %35;"
                     : QUELL_32_SUMS(0)
                     : QUELL_OPERANDS);
      } else if constexpr (Cols == 128) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" QUELL_NAMES_64
                     "}, %64, %65, 1, 1, 1, %66, %67;"
                     : QUELL_32_SUMS(0), QUELL_32_SUMS(32)
                     : QUELL_OPERANDS);
      } else {
        static_assert(Cols == 256);
        asm volatile("wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {" QUELL_NAMES_128
                     "}, %128, %129, 1, 1, 1, %130, %131;"
                     : QUELL_32_SUMS(0), QUELL_32_SUMS(32), QUELL_32_SUMS(64), QUELL_32_SUMS(96)
                     : QUELL_OPERANDS);
      }
    }
    warpgroup::commit();
  }

  /// Waits until at most `Pending` started products are unfinished.
  template <int Pending>
  __device__ void wait() {
    warpgroup::await<Pending>();
    if constexpr (Pending == 0) pin();
  }

  /// Keeps the compiler from moving a use of the sums past this point.
  __device__ void pin() {
    for (float& value : values) asm volatile("" : "+f"(value)::"memory");
  }
};

#undef QUELL_OPERANDS
#undef QUELL_32_SUMS
#undef QUELL_16_SUMS
#undef QUELL_4_SUMS
#undef QUELL_NAMES_128
#undef QUELL_NAMES_64
#undef QUELL_NAMES_32

}  // namespace quell::gpu::hopper
