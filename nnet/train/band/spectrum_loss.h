#pragma once

#include "nnet/band/features.h"

namespace quell {

/// How much each kind of error counts in a band network's loss.
struct LossWeights {
  float magnitude = 0.7F;    ///< Its share of the compressed spectrum's error; the rest goes to the complex value.
  float removed_speech = 1;  ///< The factor on the error of a magnitude that is too low.
  float timbre = 0;
  float added_sound = 0.6F;  ///< Within the timbre's error, the extra for sound that the clean frame lacks.
  float envelope = 0;
  float snr = 0;
};

inline constexpr int kBarkBands = 32;

/// What the loss's first pass finds in a frame. The clean clip has a power of 1.
struct FrameMeasures {
  float found[kBarkBands];  ///< The amplitude of the estimate in each band.
  float wanted[kBarkBands];
  float spectrum_error;
  float cubed_timbre_error;  ///< So that a clip's worst frames count most.
  float error_power;
};

/// The loss of an estimate of clean speech, and its derivative. loss_passes.h defines it.
struct SpectrumLoss {
  ClipShape shape;
  LossWeights weights;
  TensorView clean;
  TensorView misses;  ///< The estimate less the clean spectra. Gets the derivative of the batch's mean loss by each.
  const float* noisy_powers = nullptr;  ///< Of each frame.
  const float* clean_powers = nullptr;
  FrameMeasures* measures = nullptr;  ///< Scratch: one for each frame.
  float* frame_losses = nullptr;      ///< Gets values whose mean over a clip is that clip's loss.

  void require_shapes() const {
    require_shape(clean, shape.all_frames(), 2 * kBandBins, "a batch of clean spectra");
    require_shape(misses, shape.all_frames(), 2 * kBandBins, "a batch of misses");
  }
};

}  // namespace quell
