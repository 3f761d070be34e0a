#include "nnet/ops/add.h"

#include "nnet/ops/definition.h"

namespace quell {

Value operator+(Value a, Value b) { return a.layer->add(Add(), {a, b}); }

void Add::forward(CpuBackend& cpu, const OpCall& call) {
  cpu.for_each_rows(call.output,
                    [&](Rows rows) { rows.of(call.output) = rows.of(call.inputs[0]) + rows.of(call.inputs[1]); });
}

onnx::Value Add::to_onnx(const onnx::Call& call) { return call.inputs[0] + call.inputs[1]; }

}  // namespace quell
