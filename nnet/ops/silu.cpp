#include "nnet/ops/silu.h"

#include "nnet/ops/definition.h"

namespace quell {

Value silu(Value x) { return x.layer->add(Silu(), {x}); }

void Silu::forward(CpuBackend& cpu, const OpCall& call) {
  cpu.for_each_rows(call.output, [&](Rows rows) {
    const auto x = rows.of(call.inputs[0]);
    rows.of(call.output) = x / (1 + (-x).exp());
  });
}

void Silu::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) {
  cpu.for_each_rows(call.output, [&](Rows rows) {
    const auto y = rows.of(call.output);
    give(gradients.inputs[0], rows, rows.of(gradients.output) * (y + (1 - y) * sigmoid_of(rows.of(call.inputs[0]))));
  });
}

onnx::Value Silu::to_onnx(const onnx::Call& call) { return call.inputs[0] * sigmoid(call.inputs[0]); }

}  // namespace quell
