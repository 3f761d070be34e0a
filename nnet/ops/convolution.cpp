#include "nnet/ops/convolution.h"

#include <cmath>

#include "nnet/ops/definition.h"

namespace quell {

Value convolve(const std::string& name, Value x, const Convolution& filter) {
  if (filter.taps < 2 || filter.dilation < 1 || filter.taps_ahead < 0 || filter.taps_ahead >= filter.taps) {
    x.layer->refuse(fmt::format("{} cannot have {} taps, {} apart, with {} ahead", name, filter.taps, filter.dilation,
                                filter.taps_ahead));
  }
  std::vector<ParameterSpec> parameters{{"weight", {filter.taps, x.cols}, uniform_values(1 / std::sqrt(filter.taps))}};
  if (filter.has_bias) parameters.push_back({"bias", {x.cols}});
  return x.layer->add(filter, {x}, name, std::move(parameters));
}

void Convolution::forward(CpuBackend& cpu, const OpCall& call) const {
  const ClipShape shape = call.shape;
  const auto input = [&](int clip, int time) { return Rows{shape.row(clip, time), shape.bands}.of(call.inputs[0]); };
  const auto kept = [&](int clip, int time) {
    return Rows{call.state.row(shape, clip, time), shape.bands}.of(call.state.ring);
  };
  cpu.for_each_frame(call.output, shape.bands, [&](Rows frame) {
    const auto [clip, now] = std::div(frame.first / shape.bands, shape.frames);
    auto sum = frame.of(call.output);
    sum = 0;
    if (has_bias) sum.rowwise() = cpu::row_of(call.parameters[1], 0);
    for (int tap = 0; tap < taps; ++tap) {
      const int time = now - lag(tap);
      if (time >= shape.frames || (time < 0 && !call.state.exists())) continue;
      sum += (time < 0 ? kept(clip, time) : input(clip, time)).rowwise() * cpu::row_of(call.parameters[0], tap);
    }
  });
  for (int clip = 0; call.state.exists() && clip < shape.clips; ++clip) {
    for (int time = std::max(shape.frames - state_frames(), 0); time < shape.frames; ++time) {
      kept(clip, time) = input(clip, time);
    }
  }
}

void Convolution::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const {
  const ClipShape shape = call.shape;
  cpu.sum_in_parts(shape.rows(), gradients.parameters[0], [&](Rows rows, const TensorView& part) {
    cpu::RowArray dx(call.output.cols);
    for (int row = rows.first; row < rows.end(); ++row) {
      dx = 0;
      for (int tap = 0; tap < taps; ++tap) {
        const int time = row / shape.bands % shape.frames + lag(tap);
        if (time < 0 || time >= shape.frames) continue;
        const auto dy = cpu::row_of(gradients.output, row + lag(tap) * shape.bands);
        dx += dy * cpu::row_of(call.parameters[0], tap);
        cpu::row_of(part, tap) += dy * cpu::row_of(call.inputs[0], row);
      }
      give(gradients.inputs[0], {row, 1}, dx);
    }
  });
  if (has_bias) cpu.sum_rows(gradients.output, gradients.parameters[1]);
}

// A ring is copied once in a call, where shifting and clearing would copy it three times. `age` counts the stream's
// frames, and stays below twice the ring's length by dropping whole turns.
onnx::Value Convolution::to_onnx(const onnx::Call& call) const {
  const auto length = static_cast<float>(state_frames());
  const onnx::Value& x = call.inputs[0];
  const onnx::State ring = call.builder.lasting_state(call.name + ".ring", {state_frames(), call.bands, call.cols});
  const onnx::State age = call.builder.state(call.name + ".age", {1, 1});
  const auto place = [&](float back) {
    return onnx::op("Mod", {to_integers(age.value + (length - back)), onnx::Integers{state_frames()}});
  };
  ring.set_next(onnx::op("ScatterND", {ring.value, place(0), reshape(x, {1, call.bands, -1})}));
  age.set_next(where(age.value + 1 < 2 * length, age.value + 1, length));

  onnx::Value sum = slice(call.parameters[0], 0, taps - 1, 1) * x;
  for (int tap = 0; tap < taps - 1; ++tap) {
    const auto back = static_cast<float>(lag(tap));
    const onnx::Value past = reshape(onnx::op("Gather", {ring.value, place(back)}), {call.bands, -1});
    sum = sum + where(age.value < back, 0, slice(call.parameters[0], 0, tap, 1)) * past;
  }
  return has_bias ? sum + call.parameters[1] : sum;
}

}  // namespace quell
