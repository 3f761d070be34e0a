// The operations whose result at a place depends only on the inputs there.
#include "gpu/kernels/epilogues.cuh"
#include "gpu/kernels/row_loops.cuh"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

namespace {

__device__ Floats silu_of(const Floats& values) {
  return each([](float x) { return x * sigmoid_of(x); }, values);
}

__device__ Floats silu_derivative(const Floats& values) {
  return each([](float x) { return sigmoid_of(x) * (1 + x * (1 - sigmoid_of(x))); }, values);
}

}  // namespace

void forward(const Queue& queue, const Add& /*kind*/, const OpCall& call) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    store(call.output, row, col, load_group(call.inputs[0], row, col) + load_group(call.inputs[1], row, col));
  });
}

void forward(const Queue& queue, const Multiply& kind, const OpCall& call) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    const Floats b = load_group(call.inputs[1], row, col);
    store(call.output, row, col, load_group(call.inputs[0], row, col) * (kind.is_gate ? silu_of(b) : b));
  });
}

void backward(const Queue& queue, const Multiply& kind, const OpCall& call, const OpGradients& gradients) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    const Floats dy = load_group(gradients.output, row, col);
    const Floats a = load_group(call.inputs[0], row, col);
    const Floats b = load_group(call.inputs[1], row, col);
    give(gradients.inputs[0], row, col, dy * (kind.is_gate ? silu_of(b) : b));
    give(gradients.inputs[1], row, col, kind.is_gate ? dy * a * silu_derivative(b) : dy * a);
  });
}

void forward(const Queue& queue, const Activate& kind, const OpCall& call) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    const auto formula = [&](float x) { return activated(kind.activation, x); };
    store(call.output, row, col, each(formula, load_group(call.inputs[0], row, col)));
  });
}

void backward(const Queue& queue, const Activate& kind, const OpCall& call, const OpGradients& gradients) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    const auto formula = [&](float dy, float y) { return dy * activation_derivative(kind.activation, y); };
    give(gradients.inputs[0], row, col,
         each(formula, load_group(gradients.output, row, col), load_group(call.output, row, col)));
  });
}

void forward(const Queue& queue, const Silu& /*kind*/, const OpCall& call) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    store(call.output, row, col, silu_of(load_group(call.inputs[0], row, col)));
  });
}

void backward(const Queue& queue, const Silu& /*kind*/, const OpCall& call, const OpGradients& gradients) {
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    give(gradients.inputs[0], row, col,
         load_group(gradients.output, row, col) * silu_derivative(load_group(call.inputs[0], row, col)));
  });
}

void forward(const Queue& queue, const Drop& kind, const OpCall& call) {
  const Dropout dropout = kind.dropout.seeded(call.dropout);
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    Floats values = load_group(call.inputs[0], row, col);
    if (dropout.is_on()) drop(dropout, *dropout.step, row, col, values);
    store(call.output, row, col, values);
  });
}

void backward(const Queue& queue, const Drop& kind, const OpCall& call, const OpGradients& gradients) {
  const Dropout dropout = kind.dropout.seeded(call.dropout);
  for_each_group(queue, call.output, [=] __device__(int row, int col) {
    const auto formula = [&](float dy, float y) { return dy * dropout.derivative_after(Activation::linear, y); };
    give(gradients.inputs[0], row, col,
         each(formula, load_group(gradients.output, row, col), load_group(call.output, row, col)));
  });
}

}  // namespace quell::gpu
