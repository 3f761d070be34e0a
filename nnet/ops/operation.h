#pragma once

#include <span>

#include "nnet/clip_shape.h"
#include "nnet/dropout.h"
#include "nnet/graph/value.h"
#include "nnet/tensor_view.h"

// What all operations have in common. Each is a struct of its attributes, with a function that adds it to a layer and
// declares its parameters. Its source file has its formula and derivative on the CPU and its ONNX nodes, and
// gpu/ops/ has its CUDA kernels. operations.h lists them.

namespace quell {

class CpuBackend;

namespace onnx {
struct Value;  // NOLINT(bugprone-forward-declaration-namespace): ONNX has values of its own.
struct Call;
}  // namespace onnx

/// What an operation remembers of its streams: a ring of frames for each clip, which starts as zeros. Without data,
/// each clip is a stream of its own.
struct StreamState {
  TensorView ring;
  int frames = 0;             ///< In a clip's ring.
  int64_t frames_before = 0;  ///< In earlier calls.

  QUELL_HOST_DEVICE bool exists() const { return ring.data != nullptr; }
  /// Where a band of a frame is kept. `frame` counts from this call's first, and is `-frames` or more.
  QUELL_HOST_DEVICE int row(ClipShape shape, int clip, int frame, int band = 0) const {
    return (clip * frames + static_cast<int>((frames_before + frames + frame) % frames)) * shape.bands + band;
  }
};

inline constexpr int kMostOperands = 2;

/// The tensors of one run of an operation. Those that it does not have are without data. An input may be some columns
/// of a wider tensor, from a multiple of 8 on.
struct OpCall {
  ClipShape shape;
  TensorView inputs[kMostOperands];
  TensorView parameters[kMostOperands];
  TensorView output;
  StreamState state;
  DropoutSeed dropout;
};

/// Where the loss's gradient by an input goes, added to `plus` if that has data. The two may be the same.
struct InputGradient {
  TensorView to, plus;
};

/// The gradients of a call that had no state. Those of the parameters are fp32, and are overwritten.
struct OpGradients {
  TensorView output;
  InputGradient inputs[kMostOperands];
  TensorView parameters[kMostOperands];
};

/// The answers of an operation that sees one frame at a time and multiplies by no weights.
struct OperationBase {
  /// How many frames a stream must remember for it.
  static int state_frames() { return 0; }
  /// Whether its output depends on later frames.
  static bool looks_ahead() { return false; }
  /// Whether the gradient by each input is that by the output, which the backward pass then hands on without a copy.
  static bool passes_gradient() { return false; }
  /// For one row.
  static int64_t multiply_adds(int /*input_cols*/, int /*bands*/) { return 0; }
};

}  // namespace quell
