#pragma once

#include <cuda.h>

#include <cstdint>

#include "gpu/kernels/values.cuh"

// Hopper's asynchronous instructions, as the PTX manual defines them: barriers in shared memory, the tensor copy
// engine, and matrix products by a warpgroup of four warps.

namespace quell::gpu::hopper {

constexpr int kWarpgroup = 128;

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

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
  Bf16 values[kSide * kSide];

  /// Starts a copy that `done` counts. Whatever lies outside the tensor arrives as zeros.
  __device__ void load(const CUtensorMap& tensor, int row, int col, Barrier& done) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
            shared_address(this)),
        "l"(&tensor), "r"(col), "r"(row), "r"(shared_address(&done))
        : "memory");
  }

  /// The same into both blocks of a cluster of two, for one read of the cache.
  __device__ void load_for_pair(const CUtensorMap& tensor, int row, int col, Barrier& done) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(this)),
        "l"(&tensor), "r"(col), "r"(row), "r"(shared_address(&done)), "h"(uint16_t{3})
        : "memory");
  }
};

/// One product instruction sums over this many values.
constexpr int kSliceDepth = 16;

/// Tells the tensor cores where a slice of an operand is: in `box`, and in the boxes after it if it is wider than 64.
/// `SumsDown` says that the sum runs down the rows of the operand rather than along them.
template <bool SumsDown>
__device__ uint64_t slice_descriptor(const Box& box, int slice) {
  constexpr uint64_t kRowBytes = Box::kSide * sizeof(Bf16);
  constexpr uint64_t kSwizzled128 = uint64_t{1} << 62;
  constexpr uint64_t kToNextBox = sizeof(Box) / 16 << 16;
  constexpr uint64_t kToNextEightRows = 8 * kRowBytes / 16 << 32;
  const uint32_t start = shared_address(&box) + slice * kSliceDepth * (SumsDown ? kRowBytes : sizeof(Bf16));
  return kSwizzled128 | kToNextEightRows | kToNextBox | (start & 0x3FFFF) / 16;
}

/// A warpgroup's 64 by 128 sums. A thread holds columns 8j + 2(lane % 4) and the next, for j up to 16, of rows
/// 16 warp + lane / 4 and eight further down; values 4j to 4j + 3 are those four.
struct Accumulator {
  float values[64];

  __device__ static void begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
  __device__ static void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

  /// Waits until at most `Pending` committed groups are unfinished.
  template <int Pending>
  __device__ void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
    if constexpr (Pending == 0) {
      // Keeps the compiler from reading a sum before the wait.
      for (float& value : values) asm volatile("" : "+f"(value)::"memory");
    }
  }

#define QUELL_FOUR(i) "+f"(values[i]), "+f"(values[(i) + 1]), "+f"(values[(i) + 2]), "+f"(values[(i) + 3])
#define QUELL_SIXTEEN(i) QUELL_FOUR(i), QUELL_FOUR((i) + 4), QUELL_FOUR((i) + 8), QUELL_FOUR((i) + 12)
  template <bool ASumsDown, bool BSumsDown>
  __device__ void add_product(uint64_t a, uint64_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22,"
        " %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43,"
        " %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63},"
        " %64, %65, 1, 1, 1, %66, %67;"
        : QUELL_SIXTEEN(0), QUELL_SIXTEEN(16), QUELL_SIXTEEN(32), QUELL_SIXTEEN(48)
        : "l"(a), "l"(b), "n"(int{ASumsDown}), "n"(int{BSumsDown}));
  }
#undef QUELL_SIXTEEN
#undef QUELL_FOUR
};

}  // namespace quell::gpu::hopper
