#include "gpu/kernels/row_loops.cuh"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

namespace {

__device__ float dot(const Floats& a, const Floats& b) {
  float sum = 0;
  for (int i = 0; i < kGroupWidth; ++i) sum += a[i] * b[i];
  return sum;
}

__global__ void norm_kernel(TensorView x, TensorView weight, TensorView y) {
  const int row = blockIdx.x * tile_rows() + row_in_tile();
  await_earlier_kernels();
  float squares = 0;
  for (int col = col_in_tile(); col < x.cols; col += tile_cols()) {
    const Floats values = load_or_zero(x, row, col);
    squares += dot(values, values);
  }
  const float factor = RmsNorm::factor(sum_along_row(squares) / static_cast<float>(x.cols));
  for (int col = col_in_tile(); col < x.cols && row < x.rows; col += tile_cols()) {
    store(y, row, col, factor * load_group(x, row, col) * load_group(weight, 0, col));
  }
}

}  // namespace

void forward(const Queue& queue, const RmsNorm& /*kind*/, const OpCall& call) {
  const dim3 tile = tile_for(call.output.cols);
  launch(queue, norm_kernel, {dim3(divide_up<int>(call.output.rows, tile.y)), tile}, call.inputs[0], call.parameters[0],
         call.output);
}

void backward(const Queue& queue, const RmsNorm& /*kind*/, const OpCall& call, const OpGradients& gradients) {
  // Writes the input's gradient, and gives the terms of the weight's.
  const auto term = [=] __device__(int row, int /*only_row*/, int col) {
    const TensorView& input = call.inputs[0];
    const Floats x = load_or_zero(input, row, col);
    const Floats dy = load_or_zero(gradients.output, row, col);
    float squares = 0;
    float along_x = 0;
    for (int at = col_in_tile(); at < input.cols; at += tile_cols()) {
      const Floats seen = at == col ? x : load_or_zero(input, row, at);
      squares += dot(seen, seen);
      along_x +=
          dot(seen * load_group(call.parameters[0], 0, at), at == col ? dy : load_or_zero(gradients.output, row, at));
    }
    const float factor = RmsNorm::factor(sum_along_row(squares) / static_cast<float>(input.cols));
    along_x = sum_along_row(along_x) * factor * factor / static_cast<float>(input.cols);
    if (row >= input.rows || col >= input.cols) return Floats{};
    give(gradients.inputs[0], row, col, factor * (dy * load_group(call.parameters[0], 0, col) + -along_x * x));
    return factor * dy * x;
  };
  sum_terms(queue, call.output.rows, term, gradients.parameters[0]);
}

}  // namespace quell::gpu
