#include "nnet/ops/band_bias.h"

#include "nnet/ops/definition.h"

namespace quell {

Value band_bias(const std::string& name, Value x) {
  return x.layer->add(BandBias(), {x}, name, {{"weight", {x.layer->bands(), x.cols}, normal_values(0.1)}});
}

void BandBias::forward(CpuBackend& cpu, const OpCall& call) {
  cpu.for_each_row(call.output, [&](int row) {
    cpu::row_of(call.output, row) =
        cpu::row_of(call.inputs[0], row) + cpu::row_of(call.parameters[0], row % call.shape.bands);
  });
}

void BandBias::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) {
  cpu.sum_in_parts(call.output.rows, gradients.parameters[0], [&](Rows rows, const TensorView& part) {
    for (int row = rows.first; row < rows.end(); ++row) {
      cpu::row_of(part, row % call.shape.bands) += cpu::row_of(gradients.output, row);
    }
  });
}

onnx::Value BandBias::to_onnx(const onnx::Call& call) { return call.inputs[0] + call.parameters[0]; }

}  // namespace quell
