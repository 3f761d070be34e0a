#include "nnet/ops/activate.h"

#include "nnet/ops/definition.h"

namespace quell {

Value activate(Value x, Activation activation) {
  return activation == Activation::linear ? x : x.layer->add(Activate{.activation = activation}, {x});
}

void Activate::forward(CpuBackend& cpu, const OpCall& call) const {
  cpu.for_each_rows(call.output, [&](Rows rows) {
    const auto x = rows.of(call.inputs[0]);
    if (activation == Activation::relu) {
      rows.of(call.output) = (x < 0).select(0, x);
    } else {
      rows.of(call.output) = sigmoid_of(x);
    }
  });
}

void Activate::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const {
  const auto derivative = [this](float y) { return activation_derivative(activation, y); };
  cpu.for_each_rows(call.output, [&](Rows rows) {
    give(gradients.inputs[0], rows, rows.of(gradients.output) * rows.of(call.output).unaryExpr(derivative));
  });
}

onnx::Value Activate::to_onnx(const onnx::Call& call) const { return onnx::activated(activation, call.inputs[0]); }

}  // namespace quell
