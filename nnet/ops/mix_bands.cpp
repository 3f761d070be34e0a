#include "nnet/ops/mix_bands.h"

#include "nnet/ops/definition.h"

namespace quell {

Value mix_bands(const std::string& name, Value x, float offset) {
  const int bands = x.layer->bands();
  return x.layer->add(MixBands{.offset = offset}, {x}, name, {{"weight", {bands, bands}, normal_values(0.02), true}});
}

void MixBands::forward(CpuBackend& cpu, const OpCall& call) const {
  // In parts whose working memory Eigen keeps on the stack, since a live stream must not allocate.
  constexpr int kMostCols = 64;
  const auto weight = cpu::all_of(call.parameters[0]).matrix();
  cpu.for_each_frame(call.output, call.shape.bands, [&](Rows frame) {
    auto y = frame.of(call.output);
    y = offset;
    for (int first = 0; first < y.cols(); first += kMostCols) {
      const int cols = std::min(kMostCols, call.output.cols - first);
      y.middleCols(first, cols).matrix().noalias() +=
          weight * frame.of(call.inputs[0]).middleCols(first, cols).matrix();
    }
  });
}

void MixBands::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) {
  const int bands = call.shape.bands;
  const auto weight = cpu::all_of(call.parameters[0]).matrix();
  const auto add_frames = [&](Rows rows, const TensorView& part) {
    cpu::FrameArray dx(bands, call.output.cols);
    for (Rows frame{rows.first, bands}; frame.first < rows.end(); frame.first += bands) {
      const auto dy = frame.of(gradients.output).matrix();
      dx.matrix().noalias() = weight.transpose() * dy;
      give(gradients.inputs[0], frame, dx);
      cpu::all_of(part).matrix().noalias() += dy * frame.of(call.inputs[0]).matrix().transpose();
    }
  };
  cpu.sum_in_parts(call.output.rows, gradients.parameters[0], add_frames, bands);
}

onnx::Value MixBands::to_onnx(const onnx::Call& call) const {
  return offset + onnx::op("MatMul", {call.parameters[0], call.inputs[0]});
}

}  // namespace quell
