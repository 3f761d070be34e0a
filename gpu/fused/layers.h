#pragma once

#include "gpu/queue.h"
#include "nnet/graph/fused_layer.h"
#include "nnet/layers/layer_weights.h"
#include "nnet/ops/scan.h"

// Layers in bf16 as one kernel each way, for cards from Ampere on. A backward pass reads only the layer's input and
// finds the rest again.

namespace quell::gpu::fused {

inline constexpr int kWidths[] = {32, 64, 128};
/// Of a band gate.
inline constexpr int kMostBands = 32;

/// Whether the backward pass keeps the factors of one gradient in memory: see spilled_product.cuh.
QUELL_HOST_DEVICE constexpr bool spills_factors(int width) { return width >= 128; }

/// Both are bf16, and have the rows of all tiles.
struct SpilledFactors {
  TensorView front;
  void* by_parts = nullptr;  ///< As many values in a row as the layer's first product has outputs.
};

/// What a layer's kernels need for one shape.
struct Needs {
  bool is_compiled = false;  ///< Whether this build has them for an architecture with the instructions.
  size_t shared_bytes = 0;
  int tile_rows = 0;  ///< Of all tiles.
};

struct Recurrence {
  Scan scan;
  int lead = 0;  ///< By how many steps of the scan the convolution is ahead of it: 0 or 1.
  /// The forward pass leaves the state at the start of each tile here: one value for each 8 of the tiles' rows and each
  /// channel.
  float* states = nullptr;

  Needs needs(ClipShape shape, int width) const;
  void forward(const Queue& queue, const LayerCall& call) const;
  void backward(const Queue& queue, const LayerCall& call, const LayerGradients& gradients,
                const SpilledFactors& spilled) const;
};

struct BandGate {
  static Needs needs(ClipShape shape, int width);
  static void forward(const Queue& queue, const LayerCall& call);
  static void backward(const Queue& queue, const LayerCall& call, const LayerGradients& gradients,
                       const SpilledFactors& spilled);
};

}  // namespace quell::gpu::fused
