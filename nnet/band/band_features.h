#pragma once

#include "nnet/band/band_layout.h"
#include "nnet/clip_shape.h"
#include "nnet/tensor_view.h"

namespace quell {

/// A spectrum is an fp32 row with the real and imaginary part of each bin.
QUELL_HOST_DEVICE inline Bin* bins_of(const TensorView& spectra, int frame) {
  return reinterpret_cast<Bin*>(spectra.floats(frame));
}

/// Turns spectra into a band network's input. Tensors other than the spectra and the features are fp32, with a column
/// for each point that is seen.
struct BandFeatures {
  ClipShape shape;
  BandLayout layout;
  LevelRule rule;
  TensorView spectra, features;

  // What each clip remembers of its stream. All zeros is the start.
  RunningLevel* last_levels = nullptr;
  TensorView last_trends;

  // Scratch for each frame.
  FrameLevel* levels = nullptr;
  TensorView powers, trends;
};

}  // namespace quell
