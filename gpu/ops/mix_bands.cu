// A block takes tiles of 32 bands and 64 columns of one frame.
#include "gpu/kernels/row_loops.cuh"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

namespace {

/// A thread's part of a square of the weight.
constexpr int kPartWidth = kTileRows / kTileGroups;

__device__ int col_in_square() { return threadIdx.x % kTileGroups * kPartWidth; }

__device__ Floats band_or_zero(const TensorView& x, int bands, int frame, int band, int col) {
  return band < bands ? load_or_zero(x, frame * bands + band, col) : Floats{};
}

/// result = offset + weight * x, or the same with the weight transposed.
template <bool IsTransposed>
__global__ void mix_kernel(TensorView x, TensorView weight, float offset, InputGradient result) {
  __shared__ float square[kTileRows][kTileRows + 1];  // The further column puts the rows in different banks.
  __shared__ Floats tile[kTileRows][kTileGroups];
  await_earlier_kernels();
  const int bands = weight.rows;
  const int frame = blockIdx.x;
  const int first_out = blockIdx.z * kTileRows;
  const int col = blockIdx.y * kTileCols + col_in_tile();
  Floats total = each([offset] { return offset; });
  for (int first_in = 0; first_in < bands; first_in += kTileRows) {
    const int weight_row = (IsTransposed ? first_in : first_out) + row_in_tile();
    const int weight_col = (IsTransposed ? first_out : first_in) + col_in_square();
    Group<float, kPartWidth> weights{};
    if (weight_row < bands && weight_col < bands) weights = load<kPartWidth>(weight, weight_row, weight_col);
    for (int i = 0; i < kPartWidth; ++i) square[row_in_tile()][col_in_square() + i] = weights[i];
    tile[row_in_tile()][threadIdx.x % kTileGroups] = band_or_zero(x, bands, frame, first_in + row_in_tile(), col);
    __syncthreads();
    for (int band = 0; band < kTileRows; ++band) {
      const float factor = IsTransposed ? square[band][row_in_tile()] : square[row_in_tile()][band];
      total = total + factor * tile[band][threadIdx.x % kTileGroups];
    }
    __syncthreads();
  }
  if (first_out + row_in_tile() < bands && col < x.cols)
    give(result, frame * bands + first_out + row_in_tile(), col, total);
}

/// A block sums dy * x' over some frames, for one square of the weight.
__global__ void weight_gradient_kernel(TensorView x, TensorView dy, void* workspace, TensorView gradient) {
  __shared__ float inputs[kTileRows][kTileCols + 1], by_outputs[kTileRows][kTileCols + 1];
  await_earlier_kernels();
  const int bands = gradient.rows;
  const int first_out = blockIdx.y * kTileRows;
  const int first_in = blockIdx.z * kTileRows;
  Group<float, kPartWidth> total{};
  for (int frame = blockIdx.x; frame < x.rows / bands; frame += gridDim.x) {
    for (int col = col_in_tile(); col - col_in_tile() < x.cols; col += kTileCols) {
      const Floats input = band_or_zero(x, bands, frame, first_in + row_in_tile(), col);
      const Floats by_output = band_or_zero(dy, bands, frame, first_out + row_in_tile(), col);
      for (int i = 0; i < kGroupWidth; ++i) {
        inputs[row_in_tile()][col_in_tile() + i] = input[i];
        by_outputs[row_in_tile()][col_in_tile() + i] = by_output[i];
      }
      __syncthreads();
      for (int at = 0; at < kTileCols; ++at) {
        for (int i = 0; i < kPartWidth; ++i)
          total[i] += by_outputs[row_in_tile()][at] * inputs[col_in_square() + i][at];
      }
      __syncthreads();
    }
  }
  if (first_out + row_in_tile() >= bands || first_in + col_in_square() >= bands) return;
  store(part_of_sum(workspace, gradient, blockIdx.x), first_out + row_in_tile(), first_in + col_in_square(), total);
}

LaunchShape tiles_of(const OpCall& call) {
  return {dim3(call.shape.all_frames(), divide_up(call.output.cols, kTileCols), divide_up(call.shape.bands, kTileRows)),
          kLoopThreads};
}

}  // namespace

void forward(const Queue& queue, const MixBands& kind, const OpCall& call) {
  launch(queue, mix_kernel<false>, tiles_of(call), call.inputs[0], call.parameters[0], kind.offset,
         InputGradient{call.output});
}

void backward(const Queue& queue, const MixBands& /*kind*/, const OpCall& call, const OpGradients& gradients) {
  launch(queue, mix_kernel<true>, tiles_of(call), gradients.output, call.parameters[0], 0.0F, gradients.inputs[0]);
  const int parts = parts_for(queue, call.shape.all_frames(), gradients.parameters[0]);
  const int squares = divide_up(call.shape.bands, kTileRows);
  launch(queue, weight_gradient_kernel, {dim3(parts, squares, squares), kLoopThreads}, call.inputs[0], gradients.output,
         queue.workspace, gradients.parameters[0]);
  add_parts(queue, parts, gradients.parameters[0]);
}

}  // namespace quell::gpu
