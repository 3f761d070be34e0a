#include <algorithm>

#include "gpu/kernels/band.h"
#include "gpu/kernels/frame_tile.cuh"

namespace quell::gpu {
namespace {

// One more column than is used puts the rows in different banks.
using SharedMix = float[kBands][kBands + 1];
using SharedTile = float[kBands][kTileCols + 1];

/// A thread's share of a matrix of bands by bands.
constexpr int kMixWidth = kBands / kTileGroups;
__device__ int col_in_mix() { return threadIdx.x % kTileGroups * kMixWidth; }

__device__ void load_mix(const TensorView& mix, SharedMix& shared) {
  const auto values = load<kMixWidth>(mix, band_in_tile(), col_in_mix());
  for (int i = 0; i < kMixWidth; ++i) shared[band_in_tile()][col_in_mix() + i] = values[i];
}

struct GateInput {
  __device__ GateInput(const TensorView& hidden, int row, int col) {
    const int width = hidden.cols / 2;
    if (col >= width) return;
    a = load<kGroupWidth>(hidden, row, col);
    b = load<kGroupWidth>(hidden, row, width + col);
  }

  Floats a{}, b{};
};

/// This thread's group of mix * tile, or of mix' * tile.
template <bool IsTransposed>
__device__ Floats mixed(const SharedMix& mix, const SharedTile& tile) {
  Floats total{};
  for (int band = 0; band < kBands; ++band) {
    const float weight = IsTransposed ? mix[band][band_in_tile()] : mix[band_in_tile()][band];
    for (int i = 0; i < kGroupWidth; ++i) total[i] += weight * tile[band][col_in_tile() + i];
  }
  return total;
}

__global__ void gate_kernel(TensorView hidden, TensorView mix, TensorView gated) {
  __shared__ SharedMix weights;
  __shared__ SharedTile opened;
  await_earlier_kernels();
  load_mix(mix, weights);
  const int row = blockIdx.x * kBands + band_in_tile();
  const int col = blockIdx.y * kTileCols + col_in_tile();
  const GateInput input(hidden, row, col);
  for (int i = 0; i < kGroupWidth; ++i) {
    opened[band_in_tile()][col_in_tile() + i] = input.b[i] * activated(Activation::sigmoid, input.b[i]);
  }
  __syncthreads();
  Floats result = mixed<false>(weights, opened);
  for (int i = 0; i < kGroupWidth; ++i) result[i] = input.a[i] * (1 + result[i]);
  if (col < gated.cols) store(gated, row, col, result);
}

__global__ void gate_backward_kernel(HalfErrors errors, TensorView mix, void* workspace, TensorView mix_gradient) {
  __shared__ SharedMix weights;
  __shared__ SharedTile opened, mixed_error;
  await_earlier_kernels();
  load_mix(mix, weights);
  const int width = errors.dy.cols;
  Group<float, kMixWidth> gradient{};
  for (int frame = blockIdx.x; frame < errors.x.rows / kBands; frame += gridDim.x) {
    for (int first_col = 0; first_col < width; first_col += kTileCols) {
      const int row = frame * kBands + band_in_tile();
      const int col = first_col + col_in_tile();
      const GateInput input(errors.x, row, col);
      const Floats dy = load_or_zero(errors.dy, row, col);
      Floats slope;
      for (int i = 0; i < kGroupWidth; ++i) {
        const float sigmoid = activated(Activation::sigmoid, input.b[i]);
        slope[i] = sigmoid * (1 + input.b[i] * (1 - sigmoid));
        opened[band_in_tile()][col_in_tile() + i] = input.b[i] * sigmoid;
        mixed_error[band_in_tile()][col_in_tile() + i] = dy[i] * input.a[i];
      }
      __syncthreads();
      Floats da = mixed<false>(weights, opened);
      Floats db = mixed<true>(weights, mixed_error);
      for (int i = 0; i < kGroupWidth; ++i) {
        da[i] = dy[i] * (1 + da[i]);
        db[i] *= slope[i];
      }
      if (col < width) {
        store(errors.dx, row, col, da);
        store(errors.dx, row, width + col, db);
      }
      for (int at = 0; at < kTileCols; ++at) {
        for (int i = 0; i < kMixWidth; ++i)
          gradient[i] += mixed_error[band_in_tile()][at] * opened[col_in_mix() + i][at];
      }
      __syncthreads();
    }
  }
  store(part_of_block(workspace, mix_gradient), band_in_tile(), col_in_mix(), gradient);
}

}  // namespace

void gate(const Queue& queue, TensorView hidden, TensorView mix, TensorView gated) {
  launch(queue, gate_kernel, {dim3(gated.rows / kBands, divide_up(gated.cols, kTileCols)), kTileThreads}, hidden, mix,
         gated);
}

void gate_backward(const Queue& queue, const HalfErrors& errors, TensorView mix, TensorView mix_gradient) {
  const int parts = parts_for(queue, errors.x.rows / kBands, mix_gradient);
  launch(queue, gate_backward_kernel, {dim3(parts), kTileThreads}, errors, mix, queue.workspace, mix_gradient);
  add_parts(queue, parts, mix_gradient);
}

}  // namespace quell::gpu
