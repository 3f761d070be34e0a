#include "gpu/kernels/row_loops.cuh"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

void forward(const Queue& queue, const BandBias& /*kind*/, const OpCall& call) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    store(call.output, row, col,
          load_group(call.inputs[0], row, col) + load_group(call.parameters[0], row % call.shape.bands, col));
  });
}

void backward(const Queue& queue, const BandBias& /*kind*/, const OpCall& call, const OpGradients& gradients) {
  const auto term = [=] __device__(int frame, int band, int col) {
    if (frame >= call.shape.all_frames() || col >= call.output.cols) return Floats{};
    return load_group(gradients.output, frame * call.shape.bands + band, col);
  };
  sum_terms(queue, call.shape.all_frames(), term, gradients.parameters[0]);
}

}  // namespace quell::gpu
