#pragma once

#include "gpu/fused/hopper/pipeline.cuh"
#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/epilogues.cuh"

// A product for large batches, where the tensor cores must never wait.
//
// A block has a multiprocessor to itself and takes tile after tile. The multipliers leave each tile in shared memory,
// rounded to bf16, and go on; three more warps run the epilogue on it meanwhile, and one loads. More warps than that
// would leave too few registers for the sums.

namespace quell::gpu::hopper::persistent {

constexpr int kFinisherWarps = 3;
constexpr int kThreads = (kMultiplierWarps + kFinisherWarps + 1) * kWarp;
/// In fewer steps than this, the finishers cannot keep up.
constexpr int kStepsToHideEpilogue = 12;
constexpr int kStripRows = TrainingBackend::kStripRows;

template <Transposed Kind, int Cols>
struct Storage {
  static constexpr int kStages = Cols == 256 ? 3 : 5;
  using TilePipeline = Pipeline<Kind, Cols, kStages, true>;

  typename TilePipeline::Stage stages[kStages];
  Bf16 tile[kTileRows][Cols + 8];  ///< The padding moves each row on by four banks.
  TilePipeline pipeline;
  Barrier tile_filled, tile_emptied;
};

/// The tiles that fall to this block. The two blocks of a cluster take tiles that lie one above the other.
template <int Cols>
class Tiles {
 public:
  __device__ explicit Tiles(ProductShape shape)
      : across_(divide_up(shape.cols, Cols)), count_(across_ * divide_up(shape.rows, 2 * kTileRows)) {}

  __device__ bool is_left() const { return index_ < count_; }
  __device__ bool is_last() const { return index_ + static_cast<int>(gridDim.x / 2) >= count_; }
  __device__ void next() { index_ += gridDim.x / 2; }
  __device__ int row() const { return (index_ / across_ * 2 + blockIdx.x % 2) * kTileRows; }
  __device__ int col() const { return index_ % across_ * Cols; }

 private:
  int across_, count_;
  int index_ = blockIdx.x / 2;
};

/// One warp runs the epilogue on the 16 rows at `strip`, which are the product's from `first_row`, `first_col` on.
template <Transposed Kind, int Cols, class Epilogue>
__device__ void finish_strip(const Epilogue& epilogue, ProductShape shape, const Bf16 (*strip)[Cols + 8], int first_row,
                             int first_col, const TensorView& strip_sums) {
  constexpr int kWidth = Epilogue::kWidth;
  constexpr int kAcross = Cols / kWidth;
  constexpr int kDown = kWarp / kAcross;
  constexpr int kRows = 2 * Epilogue::kRows;
  const int lane = threadIdx.x % kWarp;
  const int col = first_col + lane % kAcross * kWidth;
  const int end_row = min(first_row + kStripRows, shape.rows);
  const bool is_inside = col < shape.cols && first_row < end_row;
  const auto read = [&](int row) {
    return widened(*reinterpret_cast<const Group<Bf16, kWidth>*>(&strip[row - first_row][col - first_col]));
  };

  Group<float, kWidth> total{};
  if (is_inside) {
    const auto constants = epilogue.constants(col);
#pragma unroll 1
    for (int row = first_row + lane / kAcross; row < end_row; row += kRows * kDown) {
      const auto sums = run_epilogue<kRows>(epilogue, constants, row, kDown, end_row, col, read);
      for (int i = 0; i < kWidth; ++i) total[i] += sums[i];
    }
  }
  // In the backward pass, these sums lead to the gradient of a bias.
  if constexpr (Kind == Transposed::nn) {
    for (int i = 0; i < kWidth; ++i) total[i] = warp_sum(total[i], kAcross);
    if (is_inside && lane < kAcross) store(strip_sums, first_row / kStripRows, col, total);
  }
}

template <Transposed Kind, int Cols, class Epilogue>
__global__ void __launch_bounds__(kThreads, 1)
    kernel(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, ProductShape shape,
           Epilogue epilogue, TensorView strip_sums) {
  extern __shared__ Box boxes[];
  auto& shared = *reinterpret_cast<Storage<Kind, Cols>*>(boxes);
  const int warp = warp_index();
  if (threadIdx.x == 0) {
    prefetch(a);
    prefetch(b);
    shared.tile_filled.init(kMultiplierWarps * kWarp);
    shared.tile_emptied.init(kFinisherWarps * kWarp);
    shared.pipeline.init();
  }
  __syncthreads();
  meet_cluster();
  await_earlier_kernels();

  Tiles<Cols> tiles(shape);
  Turn<Storage<Kind, Cols>::kStages> turn;
  const auto finish = [&](int strip) {
    const int row = strip * kStripRows;
    finish_strip<Kind, Cols>(epilogue, shape, &shared.tile[row], tiles.row() + row, tiles.col(), strip_sums);
  };
  // An epilogue that no products would hide is left to the multipliers, who are more.
  const auto is_handed_over = [&] { return shape.steps >= kStepsToHideEpilogue && !tiles.is_last(); };
  if (warp < kMultiplierWarps) {
    for (uint32_t parity = 1; tiles.is_left(); tiles.next()) {
      const auto sums = shared.pipeline.multiply(shape.steps, shared.stages, turn);
      shared.tile_emptied.wait(parity);
      __syncwarp();
      sums.for_each_pair([&](int row, int col, float2 pair) {
        *reinterpret_cast<uint32_t*>(&shared.tile[warp * kStripRows + row][col]) = narrowed(pair);
      });
      if (is_handed_over()) {
        shared.tile_filled.arrive();
        parity ^= 1;
      } else {
        __syncwarp();
        finish(warp);
      }
    }
  } else if (warp < kMultiplierWarps + kFinisherWarps) {
    for (uint32_t parity = 0; is_handed_over(); parity ^= 1, tiles.next()) {
      shared.tile_filled.wait(parity);
#pragma unroll 1
      for (int strip = warp - kMultiplierWarps; strip < kTileRows / kStripRows; strip += kFinisherWarps) finish(strip);
      shared.tile_emptied.arrive();
    }
  } else if (is_elected()) {
    for (; tiles.is_left(); tiles.next()) {
      shared.pipeline.stream(a, b, tiles.row(), tiles.col(), 0, shape.steps, shared.stages, turn);
    }
  }
  __syncwarp();
  meet_cluster();  // The partner may still be arriving at this block's barriers.
}

}  // namespace quell::gpu::hopper::persistent
