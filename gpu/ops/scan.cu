// A thread follows two channels of one band through a clip. Such threads are few, so each loads many frames before it
// uses the first.
#include "gpu/kernels/row_loops.cuh"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

namespace {

constexpr int kThreads = 128;
constexpr int kInFlight = 16;
using Pair = Group<float, 2>;

struct Thread {
  __device__ Thread(const Scan& scan, const OpCall& call) : scan(scan), shape(call.shape) {
    const int pairs = divide_up(call.output.cols, 2);
    const int index = blockIdx.x * kThreads + threadIdx.x;
    col = index % pairs * 2;
    band = index / pairs % shape.bands;
    clip = index / pairs / shape.bands;
  }

  __device__ bool exists() const { return clip < shape.clips; }
  /// Steps past either end stay there.
  __device__ int row(int step) const {
    return shape.row(clip, scan.frame_at(min(max(step, 0), shape.frames - 1), shape.frames), band);
  }

  Scan scan;
  ClipShape shape;
  int col, band, clip;
};

template <class T>
__global__ void scan_kernel(Scan scan, const __grid_constant__ OpCall call) {
  const Thread at(scan, call);
  await_earlier_kernels();
  if (!at.exists()) return;
  const int kept = at.clip * call.shape.bands + at.band;
  Pair state = call.state.exists() ? load<2>(call.state.ring, kept, at.col) : Pair{};
  for (int first = 0; first < call.shape.frames; first += kInFlight) {
    Group<T, 2> values[kInFlight], gates[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      values[i] = group_at<T, 2>(call.inputs[0], at.row(first + i), at.col);
      gates[i] = group_at<T, 2>(call.inputs[1], at.row(first + i), at.col);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i >= call.shape.frames) break;
      for (int j = 0; j < 2; ++j) state[j] += sigmoid_of(widened(gates[i])[j]) * (widened(values[i])[j] - state[j]);
      store(call.output, at.row(first + i), at.col, state);
    }
  }
  if (call.state.exists()) store(call.state.ring, kept, at.col, state);
}

template <class T>
__global__ void scan_backward_kernel(Scan scan, const __grid_constant__ OpCall call,
                                     const __grid_constant__ OpGradients gradients) {
  const Thread at(scan, call);
  await_earlier_kernels();
  if (!at.exists()) return;
  Pair by_state{};
  for (int first = call.shape.frames - 1; first >= 0; first -= kInFlight) {
    Group<T, 2> values[kInFlight], gates[kInFlight], by_outputs[kInFlight];
    Pair states[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      values[i] = group_at<T, 2>(call.inputs[0], at.row(first - i), at.col);
      gates[i] = group_at<T, 2>(call.inputs[1], at.row(first - i), at.col);
      by_outputs[i] = group_at<T, 2>(gradients.output, at.row(first - i), at.col);
    }
    // The network's output is fp32 in either precision. Deciding once keeps the loads together.
    if (call.output.precision == Precision::fp32) {
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) states[i] = group_at<float, 2>(call.output, at.row(first - i), at.col);
    } else {
#pragma unroll
      for (int i = 0; i < kInFlight; ++i)
        states[i] = widened(group_at<Bf16, 2>(call.output, at.row(first - i), at.col));
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first - i < 0) break;
      Pair by_value, by_gate;
      for (int j = 0; j < 2; ++j) {
        by_state[j] += widened(by_outputs[i])[j];
        by_value[j] = by_state[j] * sigmoid_of(widened(gates[i])[j]);
        by_gate[j] = by_value[j] * (widened(values[i])[j] - states[i][j]);
        by_state[j] -= by_value[j];
      }
      give(gradients.inputs[0], at.row(first - i), at.col, by_value);
      give(gradients.inputs[1], at.row(first - i), at.col, by_gate);
    }
  }
}

LaunchShape threads_for(const OpCall& call) {
  return {dim3(divide_up(call.shape.clips * call.shape.bands * divide_up(call.output.cols, 2), kThreads)), kThreads};
}

}  // namespace

void forward(const Queue& queue, const Scan& kind, const OpCall& call) {
  launch(queue, call.inputs[0].precision == Precision::fp32 ? scan_kernel<float> : scan_kernel<Bf16>, threads_for(call),
         kind, call);
}

void backward(const Queue& queue, const Scan& kind, const OpCall& call, const OpGradients& gradients) {
  launch(queue, call.inputs[0].precision == Precision::fp32 ? scan_backward_kernel<float> : scan_backward_kernel<Bf16>,
         threads_for(call), kind, call, gradients);
}

}  // namespace quell::gpu
