#pragma once

#include "nnet/ops/operation.h"

namespace quell {

enum class Direction { forward, backward };

/// A gated running mean along time, from zero on: state += sigmoid(gate) * (value - state).
struct Scan : OperationBase {
  Direction direction = Direction::forward;

  /// The frame that the scan comes to after `steps` others.
  QUELL_HOST_DEVICE int frame_at(int steps, int frames) const {
    return direction == Direction::forward ? steps : frames - 1 - steps;
  }

  static int state_frames() { return 1; }
  bool looks_ahead() const { return direction == Direction::backward; }
  static int64_t multiply_adds(int input_cols, int /*bands*/) { return input_cols; }
  void forward(CpuBackend& cpu, const OpCall& call) const;
  void backward(CpuBackend& cpu, const OpCall& call, const OpGradients& gradients) const;
  static onnx::Value to_onnx(const onnx::Call& call);
};

Value scan(Value value, Value gate, Direction direction = Direction::forward);

}  // namespace quell
