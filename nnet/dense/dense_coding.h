#pragma once

#include <span>
#include <vector>

#include "features/normaliser.h"
#include "nnet/dense/dense_config.h"
#include "nnet/weights.h"

namespace quell {

/// The factors that give a network's normalised estimates the variance of its targets.
struct VarianceRatios {
  std::vector<float> alpha;  ///< For each bin.
  float beta = 1;            ///< Over all bins.

  void store(Weights& weights) const;
};

/// Translates between log power spectra and what a dense network takes and gives, in both directions, so that
/// training and enhancement cannot disagree.
struct DenseCoding {
  /// Of a log power. Far beyond any real bin, but it keeps the gain finite whatever the network says.
  static constexpr float kLargestRise = 40;
  // The values of the binary mask at which post-processing keeps the noisy bin, and meets it halfway.
  static constexpr float kSure = 0.9F;
  static constexpr float kLikely = 0.6F;

  DenseTarget target = DenseTarget::mask;
  Normaliser input;
  Normaliser output;                ///< Only for a spectrum target.
  std::vector<float> equalisation;  ///< The factor on each normalised output, or nothing.
  bool needs_sigmoid = false;       ///< A last layer with several parts leaves their activations to us.
  bool post_processes = false;

  /// The network's target for one bin, from its log powers.
  float target_of(int bin, float noisy, float clean, float noise) const;
  /// Turns the first of the network's outputs for a frame into a gain for each bin's amplitude, and returns those.
  std::span<const float> to_gains(std::span<const float> noisy, std::span<float> outputs) const;

  // Training needs only the normalisers, which these store and load.
  void store(Weights& weights) const;
  static DenseCoding load(const Weights& weights, DenseTarget target, int bins);

  static DenseCoding load_for_enhancing(const Weights& weights, const DenseConfig& config, int bins);
};

}  // namespace quell
