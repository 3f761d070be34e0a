#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/settings.h"
#include "nnet/activation.h"
#include "nnet/dense/dense_outputs.h"
#include "nnet/window.h"

namespace quell {

/// The sizes and activations of a stack of fully connected layers.
struct DenseShape {
  std::vector<int> sizes;  ///< The input's, then each layer's.
  Activation hidden_activation = Activation::relu;
  Activation output_activation = Activation::linear;
  std::vector<OutputPart> parts;  ///< Empty, unless a linear last layer predicts several things.

  int layers() const { return static_cast<int>(sizes.size()) - 1; }
  Activation activation(int layer) const { return layer + 1 == layers() ? output_activation : hidden_activation; }
  int target_size() const { return parts.empty() ? sizes.back() : parts.back().first + parts.back().target_count(); }

  static std::string layer_name(int layer);
  static std::string weight_name(int layer) { return layer_name(layer) + ".weight"; }
  static std::string bias_name(int layer) { return layer_name(layer) + ".bias"; }
  std::vector<int64_t> weight_shape(int layer) const { return {sizes[layer + 1], sizes[layer]}; }
  std::vector<int64_t> bias_shape(int layer) const { return {sizes[layer + 1]}; }
};

enum class DenseTarget {
  mask,        ///< The clean amplitude as a share of the noisy one, through a sigmoid.
  spectrum,    ///< The normalised clean log power spectrum.
  ratio_mask,  ///< The square root of the speech's share of the power, through a sigmoid.
};

/// Global variance equalisation: which of the VarianceRatios multiplies a normalised estimate of the spectrum.
enum class Equalisation { none, alpha, beta };

/// The dense network of Xu et al.: a window of noisy log power spectra in, an estimate for one frame out.
struct DenseConfig {
  std::vector<int> hidden = {1024, 1024, 1024};
  Activation activation = Activation::relu;
  int context = 7;
  std::optional<int> lookahead;
  int noise_frames = 6;
  DenseTarget target = DenseTarget::mask;
  Equalisation equalise = Equalisation::none;
  ExtraOutputs extras;
  bool post_process = false;

  void declare(Settings& settings);
  /// Fills in the defaults that depend on other settings, and throws a UsageError if some contradict each other.
  void resolve();

  WindowLayout layout(int bins) const;
  DenseShape shape(int bins) const;
  /// Whether its targets depend on the spectrum of the noise alone.
  bool needs_noise() const { return target == DenseTarget::ratio_mask || extras.has_binary_mask(); }
};

}  // namespace quell
