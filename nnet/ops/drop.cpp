#include "nnet/ops/drop.h"

#include "nnet/ops/definition.h"

namespace quell {

Value dropout(Value x, float probability, bool keeps_mean) {
  if (probability == 0) return x;
  return x.layer->add(Drop{.dropout = Dropout::of(probability, x.layer->next_random_stream(), keeps_mean)}, {x});
}

void Drop::forward(CpuBackend& cpu, const OpCall& call) const {
  const Dropout seeded = dropout.seeded(call.dropout);
  cpu.for_each_row(call.output, [&](int row) {
    cpu::row_of(call.output, row) = cpu::row_of(call.inputs[0], row);
    drop_from_row(seeded, call.output, row);
  });
}

void Drop::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const {
  const auto derivative = [seeded = dropout.seeded(call.dropout)](float y) {
    return seeded.derivative_after(Activation::linear, y);
  };
  cpu.for_each_rows(call.output, [&](Rows rows) {
    give(gradients.inputs[0], rows, rows.of(gradients.output) * rows.of(call.output).unaryExpr(derivative));
  });
}

onnx::Value Drop::to_onnx(const onnx::Call& call) { return call.inputs[0]; }

}  // namespace quell
