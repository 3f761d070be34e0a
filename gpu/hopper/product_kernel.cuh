#pragma once

#include <cooperative_groups.h>

#include "gpu/hopper/instructions.cuh"
#include "gpu/kernels/launch.cuh"

// A bf16 matrix product that hands its result to an epilogue instead of writing it.
//
// A block makes one tile of 128 by 128. One warp streams the operands through a ring of stages in shared memory, and
// two warpgroups multiply them. The sums then go through that same memory, which turns the tensor cores' layout into
// runs along a row for the epilogue. Two blocks fit on a multiprocessor, so one's epilogue overlaps the other's
// products.

namespace quell::gpu::hopper {

constexpr int kTile = 2 * Box::kSide;
constexpr int kMultipliers = 2 * kWarpgroup;
constexpr int kBlockThreads = kMultipliers + kWarp;
constexpr int kMostStages = 6;

struct Stage {
  Box a[2], b[2];
};

struct ProductPlan {
  int rows, cols, depth;
  int stages;
  /// Where there are too few tiles to fill the card, a cluster of this many blocks shares the depth of one.
  int splits;
  int paired;
  int prefetch;
};

/// A tile's sums in shared memory, placed so that neither the accumulators' writes nor the reads of `Width`
/// neighbouring values conflict on banks: for a width of 8, the two halves of each group lie in two halves of the row.
template <int Width>
struct TileSums {
  static constexpr int kHalfRow = kTile / 2 + 4;
  float values[kTile][2 * kHalfRow];

  __device__ float* at(int row, int col) {
    return &values[row][Width == 8 ? col / 4 % 2 * kHalfRow + col / 8 * 4 + col % 4 : col];
  }

  __device__ void write(const Accumulator& sums) {
    const int row = threadIdx.x / kWarp * 16 + threadIdx.x % kWarp / 4;
#pragma unroll
    for (int i = 0; i < 64; i += 2) {
      const int col = i / 4 * 8 + threadIdx.x % 4 * 2;
      *reinterpret_cast<float2*>(at(row + i % 4 * 4, col)) = {sums.values[i], sums.values[i + 1]};
    }
  }

  __device__ void add_to(Group<float, Width>& total, int row, int col) {
    for (int quad = 0; quad < Width; quad += 4) {
      const auto part = *reinterpret_cast<const Group<float, 4>*>(at(row, col + quad));
      for (int i = 0; i < 4; ++i) total[quad + i] += part[i];
    }
  }
};

/// A position in the ring of stages.
struct Turn {
  int stage = 0;
  uint32_t parity = 0;

  __device__ void advance(int stages) {
    if (++stage < stages) return;
    stage = 0;
    parity ^= 1;
  }
};

struct Ring {
  Barrier filled[kMostStages], emptied[kMostStages];
};

/// The part of a product that falls to this block.
struct Share {
  int row, col;              ///< The tile's corner.
  int split;                 ///< This block's place among those that share the tile.
  int first_step, end_step;  ///< Its part of the depth, in boxes.

  __device__ explicit Share(const ProductPlan& plan) {
    const int tile = blockIdx.x / plan.splits;
    const int tiles_across = divide_up(plan.cols, kTile);
    const int steps = divide_up(plan.depth, Box::kSide);
    row = tile / tiles_across * kTile;
    col = tile % tiles_across * kTile;
    split = blockIdx.x % plan.splits;
    first_step = steps * split / plan.splits;
    end_step = steps * (split + 1) / plan.splits;
  }
};

template <bool ASumsDown, bool BSumsDown>
__device__ void stream_operands(const CUtensorMap& a, const CUtensorMap& b, const ProductPlan& plan, const Share& share,
                                Stage* stages, Ring& ring) {
  Turn turn;
  for (int step = share.first_step; step < share.end_step; ++step, turn.advance(plan.stages)) {
    Stage& stage = stages[turn.stage];
    Barrier& filled = ring.filled[turn.stage];
    ring.emptied[turn.stage].wait(turn.parity ^ 1);
    filled.arrive_expecting(sizeof(Stage));
    const int depth = step * Box::kSide;
    for (int half = 0; half < 2; ++half) {
      const int row = share.row + half * Box::kSide;
      const int col = share.col + half * Box::kSide;
      if (!plan.paired) {
        stage.a[half].load(a, ASumsDown ? depth : row, ASumsDown ? row : depth, filled);
      } else if (half == blockIdx.x % 2) {
        stage.a[half].load_for_pair(a, ASumsDown ? depth : row, ASumsDown ? row : depth, filled);
      }
      stage.b[half].load(b, BSumsDown ? depth : col, BSumsDown ? col : depth, filled);
    }
  }
}

template <bool ASumsDown, bool BSumsDown>
__device__ void multiply_stages(const ProductPlan& plan, const Share& share, const Stage* stages, Ring& ring,
                                Accumulator& sums) {
  const int warpgroup = threadIdx.x / kWarpgroup;
  const unsigned lane = threadIdx.x % kWarp;
  Turn turn;
  int previous = -1;
  for (int step = share.first_step; step < share.end_step; ++step, turn.advance(plan.stages)) {
    const Stage& stage = stages[turn.stage];
    ring.filled[turn.stage].wait(turn.parity);
    Accumulator::begin();
#pragma unroll
    for (int slice = 0; slice < Box::kSide / kSliceDepth; ++slice) {
      sums.add_product<ASumsDown, BSumsDown>(slice_descriptor<ASumsDown>(stage.a[warpgroup], slice),
                                             slice_descriptor<BSumsDown>(stage.b[0], slice));
    }
    Accumulator::commit();
    // This stage's products stay in flight while the one before is handed back.
    sums.wait<1>();
    if (previous >= 0) {
      if (plan.paired) {
        if (lane < 2) ring.emptied[previous].arrive_in_block(lane);
      } else if (lane == 0) {
        ring.emptied[previous].arrive();
      }
    }
    previous = turn.stage;
  }
  sums.wait<0>();
}

/// The blocks that share a tile each finish some of its rows, adding the parts in a fixed order.
template <class Epilogue>
__device__ void finish_tile(const Epilogue& epilogue, const ProductPlan& plan, const Share& share,
                            TileSums<Epilogue::kWidth>* sums) {
  constexpr int kAcross = kTile / Epilogue::kWidth;
  constexpr int kDown = kMultipliers / kAcross;
  constexpr int kInFlight = Epilogue::kInFlight;
  const int col = threadIdx.x % kAcross * Epilogue::kWidth;
  if (share.col + col >= plan.cols) return;
  const auto constants = epilogue.constants(share.col + col);
  const int rows_each = kTile / plan.splits;
  const int end_row = min((share.split + 1) * rows_each, plan.rows - share.row);
  for (int first = share.split * rows_each + threadIdx.x / kAcross; first < end_row; first += kInFlight * kDown) {
    typename Epilogue::Fetched fetched[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * kDown < end_row) fetched[i] = epilogue.fetch(share.row + first + i * kDown, share.col + col);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int row = first + i * kDown;
      if (row >= end_row) break;
      Group<float, Epilogue::kWidth> total{};
      if (plan.splits == 1) {
        sums->add_to(total, row, col);
      } else {
#pragma unroll 4
        for (int split = 0; split < plan.splits; ++split) {
          cooperative_groups::cluster_group::map_shared_rank(sums, split)->add_to(total, row, col);
        }
      }
      epilogue.finish(share.row + row, share.col + col, total, constants, fetched[i]);
    }
  }
}

template <Transposed Kind, class Epilogue>
__global__ void __launch_bounds__(kBlockThreads, 2)
    product_kernel(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, ProductPlan plan,
                   Epilogue epilogue) {
  constexpr bool kASumsDown = Kind == Transposed::tn;
  constexpr bool kBSumsDown = Kind != Transposed::nt;
  extern __shared__ Stage stages[];
  __shared__ Ring ring;
  auto* const tile_sums = reinterpret_cast<TileSums<Epilogue::kWidth>*>(stages);
  const Share share(plan);
  const bool multiplies = threadIdx.x < kMultipliers;
  const auto meet = [](bool whole_cluster) {
    if (whole_cluster) {
      cooperative_groups::cluster_group::sync();
    } else {
      __syncthreads();
    }
  };

  if (threadIdx.x < plan.stages) {
    ring.filled[threadIdx.x].init(1);
    ring.emptied[threadIdx.x].init((plan.paired ? 2 : 1) * kMultipliers / kWarp);
    Barrier::publish();
  }
  if (threadIdx.x == kMultipliers) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&a));
    asm volatile("prefetch.tensormap [%0];" ::"l"(&b));
  }
  meet(plan.paired);
  await_earlier_kernels();

  Accumulator sums{};
  if (multiplies) {
    if (plan.prefetch) {
      const int rows_each = kTile / plan.splits;
      for (int i = threadIdx.x; i < rows_each * 4; i += kMultipliers) {
        const int row = share.row + share.split * rows_each + i / 4, col = share.col + i % 4 * 32;
        if (row < plan.rows && col < plan.cols) epilogue.prefetch(row, col);
      }
    }
    multiply_stages<kASumsDown, kBSumsDown>(plan, share, stages, ring, sums);
  } else if (threadIdx.x == kMultipliers) {
    stream_operands<kASumsDown, kBSumsDown>(a, b, plan, share, stages, ring);
  }
  __syncwarp();
  meet(plan.paired);  // Nobody reads the stages any more.
  if (multiplies) tile_sums->write(sums);
  meet(plan.splits > 1);
  if (multiplies) finish_tile(epilogue, plan, share, tile_sums);
  if (plan.splits > 1) meet(true);  // A block's shared memory goes when it ends.
}

}  // namespace quell::gpu::hopper
