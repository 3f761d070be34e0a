#pragma once

#include "nnet/band/band_features.h"
#include "nnet/dense/dense_config.h"

namespace quell {

/// The team job that turns pairs of spectra into a dense network's frames and targets, as `DenseCoding` does on the
/// host.
struct CodeFrames {
  /// A Normaliser on the device.
  struct Scaling {
    const float* mean = nullptr;
    const float* scale = nullptr;

    QUELL_HOST_DEVICE float operator()(float value, int bin) const { return (value - mean[bin]) * scale[bin]; }
  };

  TensorView noisy, clean;
  DenseTarget target = DenseTarget::mask;
  Scaling input;
  Scaling output;           ///< Only for a spectrum target.
  float* inputs = nullptr;  ///< Unpadded rows, as are the targets.
  float* targets = nullptr;

  int tasks() const { return noisy.rows; }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const int bins = noisy.cols / 2;
    team.for_each(bins, [&](int bin) {
      const Bin mixed = bins_of(noisy, frame)[bin];
      const Bin speech = bins_of(clean, frame)[bin];
      const float heard = log_power(mixed.power());
      const float wanted = log_power(speech.power());
      const int64_t at = int64_t{frame} * bins + bin;
      inputs[at] = input(heard, bin);
      if (target == DenseTarget::ratio_mask) {
        targets[at] = ratio_mask(wanted, log_power((mixed - speech).power()));
      } else {
        targets[at] = target == DenseTarget::spectrum ? output(wanted, bin) : magnitude_mask(heard, wanted);
      }
    });
  }
};

}  // namespace quell
