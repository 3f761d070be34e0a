#pragma once

#include "gpu/queue.h"
#include "nnet/clip_shape.h"
#include "nnet/layers/layer_weights.h"

// The `taps` layer at 32 bands and 64 channels in bf16, as one kernel each way, which reads only the layer's input and
// finds the rest again.

namespace quell::gpu::hopper {

inline constexpr int kBands = 32;

/// The activations in the backward pass of a layer.
struct LayerFlow {
  TensorView x;   ///< Its input.
  TensorView dy;  ///< The loss's gradient by its output.
  TensorView dx;  ///< Gets that by its input.
};

/// The taps may reach back one tile of frames.
inline constexpr int kLongestReach = 64;

void taps(const Queue& queue, TensorView x, const TapsWeights& layer, ClipShape shape, TensorView y);
void taps_backward(const Queue& queue, const LayerFlow& flow, const TapsWeights& layer, ClipShape shape,
                   const TapsWeights& gradients);

}  // namespace quell::gpu::hopper
