#pragma once

#include <span>

#include "features/normaliser.h"
#include "nnet/dense_config.h"
#include "nnet/weights.h"

namespace quell {

/// Translates between log power spectra and what a dense network takes and gives, in both directions, so that
/// training and enhancement cannot disagree.
struct DenseCoding {
  DenseTarget target = DenseTarget::mask;
  Normaliser input;
  Normaliser output;  ///< Only for a spectrum target.

  /// Turns a frame's clean spectrum into the network's target.
  void to_target(std::span<const float> noisy, std::span<float> clean) const;
  /// Turns the network's output for a frame into a gain for each bin's amplitude.
  void to_gains(std::span<const float> noisy, std::span<float> estimate) const;

  void store(Weights& weights) const;
  static DenseCoding load(const Weights& weights, DenseTarget target, int bins);
};

}  // namespace quell
