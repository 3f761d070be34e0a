#include "gpu/kernels/row_loops.cuh"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

namespace {

/// The gradient by the output of the frame that a row reaches through a tap.
__device__ Floats reached(const TensorView& dy, ClipShape shape, int lag, int row, int col) {
  const int time = row / shape.bands % shape.frames + lag;
  return time >= 0 && time < shape.frames ? load_group(dy, row + lag * shape.bands, col) : Floats{};
}

}  // namespace

void forward(const Queue& queue, const Convolution& kind, const OpCall& call) {
  const ClipShape shape = call.shape;
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    const int frame = row / shape.bands;
    Floats total = kind.has_bias ? load_group(call.parameters[1], 0, col) : Floats{};
#pragma unroll 3
    for (int tap = 0; tap < kind.taps; ++tap) {
      const int time = frame % shape.frames - kind.lag(tap);
      if (time >= shape.frames || (time < 0 && !call.state.exists())) continue;
      const Floats x = time < 0 ? load_group(call.state.ring,
                                             call.state.row(shape, frame / shape.frames, time, row % shape.bands), col)
                                : load_group(call.inputs[0], row - kind.lag(tap) * shape.bands, col);
      total = total + x * load_group(call.parameters[0], tap, col);
    }
    store(call.output, row, col, total);
  });
  if (!call.state.exists()) return;
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    const int frame = row / shape.bands;
    const int time = frame % shape.frames;
    if (time < shape.frames - call.state.frames) return;
    store(call.state.ring, call.state.row(shape, frame / shape.frames, time, row % shape.bands), col,
          load_group(call.inputs[0], row, col));
  });
}

void backward(const Queue& queue, const Convolution& kind, const OpCall& call, const OpGradients& gradients) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    Floats total{};
#pragma unroll 3
    for (int tap = 0; tap < kind.taps; ++tap) {
      total = total +
              reached(gradients.output, call.shape, kind.lag(tap), row, col) * load_group(call.parameters[0], tap, col);
    }
    give(gradients.inputs[0], row, col, total);
  });
  const auto term = [=] __device__(int row, int tap, int col) {
    if (row >= call.output.rows || col >= call.output.cols) return Floats{};
    return reached(gradients.output, call.shape, kind.lag(tap), row, col) * load_group(call.inputs[0], row, col);
  };
  sum_terms(queue, call.output.rows, term, gradients.parameters[0]);
  if (kind.has_bias) column_sums(queue, gradients.output, gradients.parameters[1]);
}

}  // namespace quell::gpu
