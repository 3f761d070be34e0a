#pragma once

#include <memory>
#include <span>
#include <string>

#include "nnet/ops/operation.h"

namespace quell {

/// The tensors of one run of a layer.
struct LayerCall {
  ClipShape shape;
  TensorView input, output;
  std::span<const TensorView> parameters;  ///< In the layer's order.
  std::span<const StreamState> states;     ///< Of those of its operations that have one; none in training.
};

/// All but `output` are overwritten.
struct LayerGradients {
  TensorView output, input;
  std::span<const TensorView> parameters;
};

/// A faster way to do all of one layer's operations on one device.
class FusedLayer {
 public:
  virtual ~FusedLayer() = default;

  virtual void forward(const LayerCall& call) = 0;
  /// Only for a layer that was asked for in training. It follows `forward` with the same call.
  virtual void backward(const LayerCall& /*call*/, const LayerGradients& /*gradients*/) {}
};

struct FusionRequest {
  const Layer& layer;
  std::span<const TensorView> parameters;
  ClipShape largest;
  Precision precision;
  bool is_training;
};

/// A back end's answer: a kernel, or else what stands in the way. Neither, if it has none for that kind of layer.
struct Fusion {
  std::unique_ptr<FusedLayer> kernel;
  std::string obstacle;
};

}  // namespace quell
