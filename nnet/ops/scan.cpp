#include "nnet/ops/scan.h"

#include "nnet/ops/definition.h"

namespace quell {

namespace {

/// Calls `task` with each clip and some of its bands.
void for_each_track(CpuBackend& cpu, ClipShape shape, FunctionRef<void(int, Rows)> task) {
  constexpr int kBands = 8;
  const int groups = divide_up(shape.bands, kBands);
  cpu.for_each_index(shape.clips * groups, [&](int index) {
    const int band = index % groups * kBands;
    task(index / groups, {band, std::min(kBands, shape.bands - band)});
  });
}

}  // namespace

Value scan(Value value, Value gate, Direction direction) {
  return value.layer->add(Scan{.direction = direction}, {value, gate});
}

void Scan::forward(CpuBackend& cpu, const OpCall& call) const {
  const ClipShape shape = call.shape;
  for_each_track(cpu, shape, [&](int clip, Rows bands) {
    const auto rows_at = [&](int step) {
      return Rows{shape.row(clip, frame_at(step, shape.frames), bands.first), bands.count};
    };
    const Rows kept{clip * shape.bands + bands.first, bands.count};
    for (int step = 0; step < shape.frames; ++step) {
      const Rows now = rows_at(step);
      const auto value = now.of(call.inputs[0]);
      const auto gate = now.of(call.inputs[1]);
      if (step == 0 && !call.state.exists()) {
        now.of(call.output) = value / (1 + (-gate).exp());
      } else {
        const auto before = step == 0 ? kept.of(call.state.ring) : rows_at(step - 1).of(call.output);
        now.of(call.output) = before + (value - before) / (1 + (-gate).exp());
      }
    }
    if (call.state.exists()) kept.of(call.state.ring) = rows_at(shape.frames - 1).of(call.output);
  });
}

void Scan::backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const {
  const ClipShape shape = call.shape;
  for_each_track(cpu, shape, [&](int clip, Rows bands) {
    cpu::FrameArray by_state = cpu::FrameArray::Zero(bands.count, call.output.cols);
    cpu::FrameArray by_value = by_state;
    for (int step = shape.frames - 1; step >= 0; --step) {
      const Rows now{shape.row(clip, frame_at(step, shape.frames), bands.first), bands.count};
      by_state += now.of(gradients.output);
      by_value = by_state / (1 + (-now.of(call.inputs[1])).exp());
      give(gradients.inputs[0], now, by_value);
      // value - state is (1 - sigmoid) * (value - the state before), so that is not needed.
      give(gradients.inputs[1], now, by_value * (now.of(call.inputs[0]) - now.of(call.output)));
      by_state -= by_value;
    }
  });
}

onnx::Value Scan::to_onnx(const onnx::Call& call) {
  const onnx::State state = call.builder.state(call.name + ".state", {call.bands, call.cols});
  onnx::Value next = state.value + sigmoid(call.inputs[1]) * (call.inputs[0] - state.value);
  state.set_next(next);
  return next;
}

}  // namespace quell
