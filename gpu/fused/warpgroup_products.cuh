#pragma once

#include "gpu/fused/tile.cuh"
#include "gpu/fused/warpgroup_order.cuh"

// On Hopper, four warps can start a product of 64 by 32 values together, straight from tiles, and do other work while
// it runs. Each warp's sums lie as they do after `Sums::add_product`.

namespace quell::gpu::warpgroup {

using fused::Fragment, fused::Sums;

/// The first of a warpgroup's 64 rows, in a form that the compiler knows to be the same for all threads of a warp.
__device__ inline int first_row() { return __shfl_sync(~0U, static_cast<int>(threadIdx.x) / 128 * 64, 0); }

/// A factor in a tile. `SumsDown` says that the sum runs down its rows rather than along them.
template <bool SumsDown, class Tile>
struct Factor {
  uint32_t start;

  /// The descriptor of the 16 terms at a distance from the start.
  __device__ uint64_t at(int term, int other = 0) const {
    constexpr uint32_t kAlongSum = (SumsDown ? Tile::kDown : Tile::kAcross) / 16;
    constexpr uint32_t kAcrossSum = (SumsDown ? Tile::kAcross : Tile::kDown) / 16;
    return uint64_t{kAcrossSum} << 32 | (start + (kAlongSum << 16) + term / 8 * kAlongSum + other / 8 * kAcrossSum);
  }
};

template <bool SumsDown, class Tile>
__device__ Factor<SumsDown, Tile> factor_in(const Tile& tile, int first = 0) {
  uint32_t start = (tile.address(SumsDown ? 0 : first, SumsDown ? first : 0) & 0x3FFFF) / 16;
  // Keeps the compiler from moving every descriptor out of a kernel's loop, where they would crowd out the sums.
  asm volatile("" : "+r"(start));
  return {start};
}

#define QUELL_SUMS(i)                                                                                         \
  "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3]), "+f"(sums[i][4]), "+f"(sums[i][5]), \
      "+f"(sums[i][6]), "+f"(sums[i][7])
#define QUELL_PRODUCT                                                                                        \
  "wgmma.mma_async.sync.aligned.m64n32k16.f32.bf16.bf16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, " \
  "%12, %13, %14, %15}, "

/// Starts to add a * b' to two squares of sums.
template <bool ASumsDown, bool BSumsDown>
__device__ void add_product(Sums* sums, uint64_t a, uint64_t b) {
  asm volatile(QUELL_PRODUCT "%16, %17, 1, 1, 1, %18, %19;"
               : QUELL_SUMS(0), QUELL_SUMS(1)
               : "l"(a), "l"(b), "n"(int{ASumsDown}), "n"(int{BSumsDown}));
}

template <bool BSumsDown>
__device__ void add_product(Sums* sums, const Fragment& a, uint64_t b) {
  asm volatile(QUELL_PRODUCT "{%16, %17, %18, %19}, %20, 1, 1, 1, %21;"
               : QUELL_SUMS(0), QUELL_SUMS(1)
               : "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3]), "l"(b), "n"(int{BSumsDown}));
}

#undef QUELL_PRODUCT
#undef QUELL_SUMS

/// Keeps the compiler from moving a use of the sums past this point.
__device__ inline void pin(Sums& sums) {
#pragma unroll
  for (float& value : sums.values) asm volatile("" : "+f"(value)::"memory");
}

template <class Element, int Count>
__device__ void pin(Element (&elements)[Count]) {
#pragma unroll
  for (Element& element : elements) pin(element);
}

// As in warpgroup_order.cuh, for products that go to these sums.

template <class First, class... Others>
__device__ void begin(First& first, Others&... others) {
  pin(first), (pin(others), ...);
  begin();
}

template <int Pending = 0, class First, class... Others>
__device__ void await(First& first, Others&... others) {
  await<Pending>();
  pin(first), (pin(others), ...);
}

}  // namespace quell::gpu::warpgroup
