#include "nnet/ops/multiply.h"

#include "nnet/ops/definition.h"

namespace quell {

Value operator*(Value a, Value b) { return a.layer->add(Multiply(), {a, b}); }

void Multiply::forward(CpuBackend& cpu, const OpCall& call) {
  cpu.for_each_rows(call.output,
                    [&](Rows rows) { rows.of(call.output) = rows.of(call.inputs[0]) * rows.of(call.inputs[1]); });
}

void Multiply::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) {
  cpu.for_each_rows(call.output, [&](Rows rows) {
    give(gradients.inputs[0], rows, rows.of(gradients.output) * rows.of(call.inputs[1]));
    give(gradients.inputs[1], rows, rows.of(gradients.output) * rows.of(call.inputs[0]));
  });
}

onnx::Value Multiply::to_onnx(const onnx::Call& call) { return call.inputs[0] * call.inputs[1]; }

}  // namespace quell
