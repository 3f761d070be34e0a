#include "nnet/ops/multiply.h"

#include "nnet/ops/definition.h"

namespace quell {

Value operator*(Value a, Value b) { return a.layer->add(Multiply(), {a, b}); }

void Multiply::forward(CpuBackend& cpu, const OpCall& call) const {
  cpu.for_each_rows(call.output, [&](Rows rows) {
    const auto a = rows.of(call.inputs[0]), b = rows.of(call.inputs[1]);
    if (is_gate) {
      rows.of(call.output) = a * b * sigmoid_of(b);
    } else {
      rows.of(call.output) = a * b;
    }
  });
}

void Multiply::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const {
  cpu.for_each_rows(call.output, [&](Rows rows) {
    const auto a = rows.of(call.inputs[0]), b = rows.of(call.inputs[1]), dy = rows.of(gradients.output);
    if (is_gate) {
      const auto opened = sigmoid_of(b).eval();
      give(gradients.inputs[0], rows, dy * b * opened);
      give(gradients.inputs[1], rows, dy * a * opened * (1 + b * (1 - opened)));
    } else {
      give(gradients.inputs[0], rows, dy * b);
      give(gradients.inputs[1], rows, dy * a);
    }
  });
}

onnx::Value Multiply::to_onnx(const onnx::Call& call) const {
  return call.inputs[0] * (is_gate ? call.inputs[1] * sigmoid(call.inputs[1]) : call.inputs[1]);
}

}  // namespace quell
