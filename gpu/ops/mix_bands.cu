#include "gpu/kernels/row_loops.cuh"
#include "gpu/kernels/square_product.cuh"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

namespace {

constexpr int kSide = SquareProduct::kSide;
constexpr int kMixThreads = 128;

/// result = offset + weight * x, or the same with the weight transposed. A thread finds two columns of 32 bands of a
/// frame.
template <class T, bool IsTransposed>
__global__ void mix_kernel(TensorView x, TensorView weight, float offset, InputGradient result) {
  constexpr int kInFlight = 8;
  __shared__ Group<float, kSide> factors[kSide];  // For each band of the input.
  await_earlier_kernels();
  const int bands = weight.rows;
  const int pairs = divide_up(x.cols, 2);
  const int index = blockIdx.x * kMixThreads + threadIdx.x;
  const bool exists = index / pairs * bands < x.rows;
  const int first_row = exists ? index / pairs * bands : 0;
  const int col = index % pairs * 2;
  const int first_out = blockIdx.y * kSide;
  Group<float, 2> totals[kSide];
  for (auto& total : totals) total = {offset, offset};

  for (int first_in = 0; first_in < bands; first_in += kSide) {
    __syncthreads();
    for (int place = threadIdx.x; place < kSide * kSide / 2; place += kMixThreads) {
      const int down = IsTransposed ? place / (kSide / 2) : place % kSide;
      const int across = 2 * (IsTransposed ? place % (kSide / 2) : place / kSide);
      const int row = down + (IsTransposed ? first_in : first_out);
      const int first_col = across + (IsTransposed ? first_out : first_in);
      const auto pair = row < bands && first_col < bands ? load<2>(weight, row, first_col) : Group<float, 2>{};
      for (int i = 0; i < 2; ++i) (IsTransposed ? factors[down][across + i] : factors[across + i][down]) = pair[i];
    }
    __syncthreads();
    for (int first = 0; first < min(kSide, bands - first_in); first += kInFlight) {
      Group<T, 2> inputs[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i)
        inputs[i] = group_at<T, 2>(x, first_row + min(first_in + first + i, bands - 1), col);
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const Group<float, kSide> of_band = factors[first + i];
#pragma unroll
        for (int out = 0; out < 2 * kSide; ++out)
          totals[out / 2][out % 2] += of_band[out / 2] * widened(inputs[i])[out % 2];
      }
    }
  }
#pragma unroll
  for (int out = 0; out < kSide; ++out) {
    if (exists && first_out + out < bands) give(result, first_row + first_out + out, col, totals[out]);
  }
}

template <bool IsTransposed>
void mix(const Queue& queue, const TensorView& x, const TensorView& weight, float offset, const InputGradient& result) {
  const int bands = weight.rows;
  launch(queue, x.precision == Precision::fp32 ? mix_kernel<float, IsTransposed> : mix_kernel<Bf16, IsTransposed>,
         {dim3(divide_up(x.rows / bands * divide_up(x.cols, 2), kMixThreads), divide_up(bands, kSide)), kMixThreads}, x,
         weight, offset, result);
}

/// A block sums dy * x' over some frames, for one square of the weight.
__global__ void weight_gradient_kernel(TensorView x, TensorView dy, void* workspace, TensorView gradient) {
  using enum SquareProduct::Terms;
  await_earlier_kernels();
  const int bands = gradient.rows;
  const int first_out = blockIdx.y * kSide;
  const int first_in = blockIdx.z * kSide;
  SquareProduct product;
  for (int first_row = blockIdx.x * bands; first_row < x.rows; first_row += gridDim.x * bands) {
    for (int first_col = 0; first_col < x.cols; first_col += kSide) {
      const auto four_of = [&](const TensorView& tensor, int first_band) {
        const int band = first_band + product.row();
        const int col = first_col + product.col();
        return band < bands && col < x.cols ? load<4>(tensor, first_row + band, col) : SquareProduct::Four{};
      };
      product.add<across, across>(four_of(dy, first_out), four_of(x, first_in));
    }
  }
  const SquareProduct::Four total = product.total();
  if (first_out + product.row() >= bands || first_in + product.col() >= bands) return;
  store(part_of_sum(workspace, gradient, blockIdx.x), first_out + product.row(), first_in + product.col(), total);
}

}  // namespace

void forward(const Queue& queue, const MixBands& kind, const OpCall& call) {
  mix<false>(queue, call.inputs[0], call.parameters[0], kind.offset, {call.output});
}

void backward(const Queue& queue, const MixBands& /*kind*/, const OpCall& call, const OpGradients& gradients) {
  mix<true>(queue, gradients.output, call.parameters[0], 0, gradients.inputs[0]);
  const int parts = parts_for(queue, call.shape.all_frames(), gradients.parameters[0]);
  const int squares = divide_up(call.shape.bands, kSide);
  launch(queue, weight_gradient_kernel, {dim3(parts, squares, squares), SquareProduct::kThreads}, call.inputs[0],
         gradients.output, queue.workspace, gradients.parameters[0]);
  add_parts(queue, parts, gradients.parameters[0]);
}

}  // namespace quell::gpu
