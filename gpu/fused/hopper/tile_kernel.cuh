#pragma once

#include <cooperative_groups.h>

#include "gpu/fused/hopper/pipeline.cuh"
#include "gpu/kernels/epilogues.cuh"

// A product for when its epilogue, or latency, costs more than its arithmetic: updates, and small batches.
//
// A block makes one tile of 128 by 128. Its fp32 sums then go through the memory of the stages, which turns the tensor
// cores' layout into runs along a row. Two blocks fit on a multiprocessor, also of different kernels, so one's trips
// to memory overlap the other's products. Where tiles are too few to fill the card, a cluster shares the depth of one.

namespace quell::gpu::hopper::tile {

constexpr int kCols = 128;
constexpr int kStages = 3;
constexpr int kThreads = (kMultiplierWarps + 1) * kWarp;
constexpr size_t kSharedBytes = kStages * (kTileRows + kCols) / Box::kSide * sizeof(Box);

/// A tile's sums in shared memory, placed so that neither the accumulators' writes nor the reads of `Width`
/// neighbouring values conflict on banks: for a width of 8, the two halves of each group lie in two halves of the row.
template <int Width>
struct Sums {
  static constexpr int kHalfRow = kCols / 2 + 4;
  float values[kTileRows][2 * kHalfRow];

  __device__ float* at(int row, int col) {
    return &values[row][Width == 8 ? col / 4 % 2 * kHalfRow + col / 8 * 4 + col % 4 : col];
  }

  __device__ void add_to(Group<float, Width>& total, int row, int col) {
    for (int quad = 0; quad < Width; quad += 4) {
      const auto part = *reinterpret_cast<const Group<float, 4>*>(at(row, col + quad));
      for (int i = 0; i < 4; ++i) total[quad + i] += part[i];
    }
  }
};

/// Each of the `Splits` blocks that share a tile finishes some of its rows, adding the parts in a fixed order.
template <int Splits, class Epilogue>
__device__ void finish(const Epilogue& epilogue, const typename Epilogue::Constants& constants, ProductShape shape,
                       int tile_row, int tile_col, Sums<Epilogue::kWidth>* sums) {
  constexpr int kAcross = kCols / Epilogue::kWidth;
  constexpr int kDown = kMultiplierWarps * kWarp / kAcross;
  constexpr int kShare = kTileRows / Splits;
  constexpr int kRows = Epilogue::kRows < kShare / kDown ? Epilogue::kRows : kShare / kDown;
  const int col = threadIdx.x % kAcross * Epilogue::kWidth;
  const int first_row = tile_row + blockIdx.x % Splits * kShare;
  const int end_row = min(first_row + kShare, shape.rows);
  const auto read = [&](int row) {
    Group<float, Epilogue::kWidth> total{};
#pragma unroll
    for (int split = 0; split < Splits; ++split) {
      auto* part = Splits == 1 ? sums : cooperative_groups::cluster_group::map_shared_rank(sums, split);
      part->add_to(total, row - tile_row, col);
    }
    return total;
  };
#pragma unroll 1
  for (int row = first_row + threadIdx.x / kAcross; row < end_row; row += kRows * kDown) {
    run_epilogue<kRows>(epilogue, constants, row, kDown, end_row, tile_col + col, read);
  }
}

template <Transposed Kind, int Splits, class Epilogue>
__global__ void __launch_bounds__(kThreads, 2)
    kernel(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, ProductShape shape,
           Epilogue epilogue) {
  using TilePipeline = Pipeline<Kind, kCols, kStages, false>;
  extern __shared__ Box boxes[];
  __shared__ TilePipeline pipeline;
  auto* const stages = reinterpret_cast<typename TilePipeline::Stage*>(boxes);
  auto* const tile_sums = reinterpret_cast<Sums<Epilogue::kWidth>*>(boxes);

  const int tiles_across = divide_up(shape.cols, kCols);
  const int row = blockIdx.x / Splits / tiles_across * kTileRows;
  const int col = blockIdx.x / Splits % tiles_across * kCols;
  const int first_step = shape.steps * (blockIdx.x % Splits) / Splits;
  const int end_step = shape.steps * (blockIdx.x % Splits + 1) / Splits;
  const int warp = warp_index();
  const int own_col = col + threadIdx.x * Epilogue::kWidth % kCols;
  const bool finishes = warp < kMultiplierWarps && own_col < shape.cols;
  if (threadIdx.x == 0) {
    prefetch(a);
    prefetch(b);
    pipeline.init();
  }
  __syncthreads();
  await_earlier_kernels();

  typename Epilogue::Constants constants{};
  if (finishes) constants = epilogue.constants(own_col);
  Turn<kStages> turn;
  if (warp < kMultiplierWarps) {
    const auto sums = pipeline.multiply(end_step - first_step, stages, turn);
    // Both warpgroups must have read their last stage.
    meet<kMultiplierWarps * kWarp>(1);
    sums.for_each_pair([&](int sum_row, int sum_col, float2 pair) {
      *reinterpret_cast<float2*>(tile_sums->at(warp * sums.kWarpRows + sum_row, sum_col)) = pair;
    });
  } else if (is_elected()) {
    pipeline.stream(a, b, row, col, first_step, end_step, stages, turn);
  }
  __syncwarp();
  if constexpr (Splits > 1) {
    cooperative_groups::cluster_group::sync();
  } else {
    __syncthreads();
  }
  if (finishes) finish<Splits>(epilogue, constants, shape, row, col, tile_sums);
  if constexpr (Splits > 1) meet_cluster();  // A block's shared memory goes when it ends.
}

}  // namespace quell::gpu::hopper::tile
