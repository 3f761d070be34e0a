#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nnet/tensor_view.h"

namespace quell::cpu {

/// Weights are stored in panels of this many outputs, and outputs come in whole panels.
inline constexpr int kPanelWidth = 16;

/// A value for each output of a panel: one cache line.
template <class T>
struct alignas(sizeof(T) * kPanelWidth) PanelRow {
  T values[kPanelWidth];
};

/// The bytes that one lane of a dot product takes. Quad `j` has the input `j` of each quarter of the inputs, so that
/// activations are packed by shifts, without shuffles.
struct Quad {
  int8_t bytes[4];
};

/// Weights in eight bits, with a scale for each output.
///
/// AVX2 sums products in 16 bits, and saturates. So the scale keeps the positive weights that meet there to a sum of
/// 128, and the negative ones too. Those are the same half of two neighbouring quads. All processors use these same
/// weights, and so get the same sums.
struct Int8Weights {
  /// What a product can quantise on its stack.
  static constexpr int kMostInputs = 512;

  static bool takes(int64_t inputs) { return inputs % 16 == 0 && inputs <= kMostInputs; }
  /// Moves the weights of one output to the float16 values nearest those that they are packed as. Packing then gives
  /// the same bytes and scale as before, so the few that decide the scale stay.
  static void round(std::span<float> weights);

  std::vector<PanelRow<Quad>> quads;  ///< Panel after panel.
  std::vector<PanelRow<float>> scales;
  std::vector<PanelRow<int32_t>> offsets;  ///< What cancels 128 added to every input, since x86 takes those unsigned.
};

/// Weights that never change, as the products read them. One of the two forms is empty.
struct PackedWeights {
  PackedWeights(const TensorView& weights, Packing packing);

  bool is_int8() const { return floats.empty(); }

  std::vector<PanelRow<float>> floats;  ///< Panel after panel, each input by input.
  Int8Weights int8;
};

}  // namespace quell::cpu
