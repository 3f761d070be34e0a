#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/settings.h"
#include "nnet/activation.h"
#include "nnet/window.h"

namespace quell {

/// The sizes and activations of a stack of fully connected layers.
struct DenseShape {
  std::vector<int> sizes;  ///< The input's, then each layer's.
  Activation hidden_activation = Activation::relu;
  Activation output_activation = Activation::linear;

  int layers() const { return static_cast<int>(sizes.size()) - 1; }
  Activation activation(int layer) const { return layer + 1 == layers() ? output_activation : hidden_activation; }

  static std::string weight_name(int layer);
  static std::string bias_name(int layer);
  std::vector<int64_t> weight_shape(int layer) const { return {sizes[layer + 1], sizes[layer]}; }
  std::vector<int64_t> bias_shape(int layer) const { return {sizes[layer + 1]}; }
};

enum class DenseTarget {
  mask,      ///< The clean amplitude as a share of the noisy one, through a sigmoid.
  spectrum,  ///< The normalised clean log power spectrum.
};

/// The dense network of Xu et al.: a window of noisy log power spectra in, an estimate for one frame out.
struct DenseConfig {
  std::vector<int> hidden = {1024, 1024, 1024};
  Activation activation = Activation::relu;
  int context = 7;
  std::optional<int> lookahead;
  int noise_frames = 6;
  DenseTarget target = DenseTarget::mask;

  void declare(Settings& settings);
  /// Fills in the defaults that depend on other settings, and throws a UsageError if some contradict each other.
  void resolve();

  WindowLayout layout(int bins) const;
  DenseShape shape(int bins) const;
};

}  // namespace quell
