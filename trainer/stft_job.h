#pragma once

#include "nnet/band/band_features.h"

namespace quell {

/// A transform between the samples of clips and their frames' spectra, either way. Frame t ends at sample
/// (t + 1) * hop, and samples outside a clip are zero.
struct StftJob {
  int frames = 0, frame = 0, hop = 0;
  const float* window = nullptr;
  const Bin* roots = nullptr;  ///< exp(-2 pi i k / frame) for each k below `frame`.
  TensorView samples, spectra;
  float scale = 1;               ///< The factor on every bin.
  float edge_scale = 1;          ///< A further one on the first and the last, which are real.
  const int* is_used = nullptr;  ///< A flag for each clip; null if all are.
  bool adds = false;             ///< Whether synthesis adds to the samples that are there.

  QUELL_HOST_DEVICE bool skips(int clip) const { return is_used != nullptr && is_used[clip] == 0; }

  QUELL_HOST_DEVICE float sample(int clip, int index) const {
    return static_cast<unsigned>(index) < static_cast<unsigned>(samples.cols) ? samples.floats(clip)[index] : 0.0F;
  }

  QUELL_HOST_DEVICE float windowed(int clip, int time, int index) const {
    return sample(clip, (time + 1) * hop - frame + index) * window[index];
  }

  QUELL_HOST_DEVICE Bin scaled(int bin, Bin value) const {
    return bin == 0 || 2 * bin == frame ? Bin{value.real * scale * edge_scale, 0} : value * scale;
  }
};

}  // namespace quell
