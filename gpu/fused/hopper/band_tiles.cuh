#pragma once

#include <algorithm>

#include "gpu/fused/hopper/instructions.cuh"
#include "gpu/fused/hopper/layers.h"
#include "nnet/ops/rms_norm.h"

// What the fused layers of width 64 are built from.
//
// A warpgroup works alone on a tile of 64 rows, and the warpgroups of a block share only the weights. Everything
// between a layer's input and its output stays in boxes of shared memory, rows by channels. Threads see a box in two
// ways. By rows, to read and write global memory in whole lines and to take norms. By channels, as the tensor cores
// leave a product whose first operand is the weights: a thread then has two channels only, so that biases, taps and
// the sums for their gradients need few registers.

namespace quell::gpu::hopper::band {

constexpr int kWidth = Box::kSide;
constexpr int kTileRows = Box::kSide;
constexpr int kWarpsInGroup = kWarpgroup / kWarp;

using Sums = Accumulator<kWidth>;
using Floats = Group<float, Box::kChunk>;
using Chunk = Group<Bf16, Box::kChunk>;
/// Operands whose sum runs along a box's rows, over the channels, or down them.
using Along = Operand<false>;
using Down = Operand<true>;

using Pair = __nv_bfloat162;
__device__ inline Pair pair_of(uint32_t bits) { return reinterpret_cast<const Pair&>(bits); }
__device__ inline uint32_t bits_of(Pair pair) { return reinterpret_cast<const uint32_t&>(pair); }

/// A thread's place in its warpgroup, and that warpgroup's place in the grid.
struct Worker {
  int lane = threadIdx.x % kWarp;
  int warp = warp_index() % kWarpsInGroup;
  int group = warp_index() / kWarpsInGroup;

  __device__ int index() const { return blockIdx.x * (blockDim.x / kWarpgroup) + group; }
  __device__ static int count() { return gridDim.x * (blockDim.x / kWarpgroup); }

  /// Waits for the warpgroup. What it wrote may then be read, and what its finished products read be overwritten.
  __device__ void sync() const { meet<kWarpgroup>(1 + group); }

  /// The same, and products may read what it wrote.
  __device__ void sync_for_products() const {
    warpgroup::show_writes();
    sync();
  }
};

template <bool ASumsDown, bool BSumsDown>
__device__ void add_product(Sums& sums, Operand<ASumsDown> a, Operand<BSumsDown> b) {
  sums.start_product(a, b);
  sums.wait<0>();
}

template <bool ASumsDown, bool BSumsDown>
__device__ Sums product(Operand<ASumsDown> a, Operand<BSumsDown> b) {
  Sums sums{};
  add_product(sums, a, b);
  return sums;
}

/// Waits for the products that were started on these sums.
template <class... AllSums>
__device__ void finish(AllSums&... sums) {
  (sums.template wait<0>(), ...);
}

/// By the whole block: the square of a bf16 matrix that starts at `row`, `col`.
__device__ inline void load_weights(Box& box, const TensorView& weights, int row, int col) {
  constexpr int kAcross = kWidth / Box::kChunk;
  for (int i = threadIdx.x; i < kTileRows * kAcross; i += blockDim.x) {
    box.chunk(i / kAcross, i % kAcross) =
        group_at<Bf16, Box::kChunk>(weights, row + i / kAcross, col + i % kAcross * Box::kChunk);
  }
}

/// One block for each multiprocessor, or fewer if there are not `tasks` for all its warpgroups.
inline LaunchShape launch_shape(const Card& card, int groups, int tasks, size_t shared_bytes) {
  return {dim3(std::min(card.multiprocessors, divide_up(tasks, groups))), dim3(groups * kWarpgroup), shared_bytes};
}

}  // namespace quell::gpu::hopper::band
