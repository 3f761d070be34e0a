#pragma once

#include "features/band_formulas.h"
#include "nnet/band/halves.h"

// The band network's input and output. A spectrum is an fp32 row with the real and imaginary part of each bin.

namespace quell {

inline constexpr int kBandRate = 16000;
inline constexpr int kBinsPerBand = 8;
inline constexpr int kBandBins = kBands * kBinsPerBand + 1;
/// A band sees its own bins and half of each neighbour's, one plane after the other.
inline constexpr int kBinsSeen = 2 * kBinsPerBand;
inline constexpr int kBandInputs = kFeaturePlanes * kBinsSeen;
/// A ComplexMask for each of its bins. The spectrum's last bin shares the mask of the one before.
inline constexpr int kBandOutputs = 2 * kBinsPerBand;

QUELL_HOST_DEVICE inline Bin* bins_of(const TensorView& spectra, int frame) {
  return reinterpret_cast<Bin*>(spectra.floats(frame));
}

/// The lowest bin that a band sees. Those outside the spectrum have features of zero.
QUELL_HOST_DEVICE constexpr int first_bin_seen(int band) { return band * kBinsPerBand - kBinsPerBand / 2; }

/// Where in the network's output a bin's ComplexMask starts.
struct MaskPlace {
  QUELL_HOST_DEVICE MaskPlace(int frame, int bin) {
    if (bin == kBandBins - 1) --bin;
    row = frame * kBands + bin / kBinsPerBand;
    col = bin % kBinsPerBand * 2;
  }

  int row, col;
};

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

  void require_shapes() const {
    require_shape(spectra, shape.all_frames(), 2 * kBandBins, "a batch of spectra");
    require_shape(trends, shape.all_frames(), kBandBins, "the room for trends");
    require_shape(features, shape.rows(), kBandInputs, "a batch of features");
  }
};

}  // namespace quell
