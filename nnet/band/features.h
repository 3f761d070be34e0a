#pragma once

#include "features/band_formulas.h"
#include "nnet/band/band_layout.h"

// The band network's input and output. A spectrum is an fp32 row with the real and imaginary part of each bin.

namespace quell {

inline constexpr int kBandRate = 16000;
/// The features of the bins that a band sees, one plane after the other.
inline constexpr int kBandInputs = kFeaturePlanes * kBinsSeen;

QUELL_HOST_DEVICE inline Bin* bins_of(const TensorView& spectra, int frame) {
  return reinterpret_cast<Bin*>(spectra.floats(frame));
}

/// What the features remember of a stream. All zeros is its start.
struct FeatureMemory {
  RunningLevel level;
  float trends[kBandBins] = {};
};

/// Turns spectra into the first layer's input.
struct BandFeatures {
  ClipShape shape;
  TensorView spectra;
  const float* powers = nullptr;    ///< Of each frame, from `Backend::frame_powers`.
  FeatureMemory* memory = nullptr;  ///< One for each clip; null if each starts a stream and nothing is kept.
  FrameLevel* levels = nullptr;     ///< Scratch: one for each frame.
  TensorView trends;                ///< Scratch: kBandBins fp32 values for each frame.
  TensorView features;
  BandLayout layout;

  void require_shapes() const {
    require_shape(spectra, shape.all_frames(), 2 * kBandBins, "a batch of spectra");
    require_shape(trends, shape.all_frames(), kBandBins, "the room for trends");
    require_shape(features, shape.rows(), kBandInputs, "a batch of features");
  }
};

}  // namespace quell
