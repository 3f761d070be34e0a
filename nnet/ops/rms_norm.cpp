#include "nnet/ops/rms_norm.h"

#include "nnet/ops/definition.h"

namespace quell {

Value rms_norm(const std::string& name, Value x) {
  return x.layer->add(RmsNorm(), {x}, name, {{"weight", {x.cols}, constant_values(1)}});
}

void RmsNorm::forward(CpuBackend& cpu, const OpCall& call) {
  cpu.for_each_row(call.output, [&](int row) {
    const auto x = cpu::row_of(call.inputs[0], row);
    cpu::row_of(call.output, row) = x * cpu::row_of(call.parameters[0], 0) * factor(x.square().mean());
  });
}

void RmsNorm::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) {
  const auto weight = cpu::row_of(call.parameters[0], 0);
  cpu.sum_in_parts(call.output.rows, gradients.parameters[0], [&](Rows rows, const TensorView& part) {
    for (int row = rows.first; row < rows.end(); ++row) {
      const auto x = cpu::row_of(call.inputs[0], row);
      const auto dy = cpu::row_of(gradients.output, row);
      const float scale = factor(x.square().mean());
      const float along_x = (dy * weight * x).mean() * scale * scale;
      give(gradients.inputs[0], {row, 1}, scale * (dy * weight - along_x * x));
      cpu::row_of(part, 0) += scale * dy * x;
    }
  });
}

onnx::Value RmsNorm::to_onnx(const onnx::Call& call) {
  const onnx::Value& x = call.inputs[0];
  return x * call.parameters[0] / sqrt(mean(x * x, 1) + kEpsilon);
}

}  // namespace quell
