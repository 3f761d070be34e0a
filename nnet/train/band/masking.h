#pragma once

#include "nnet/band/features.h"

namespace quell {

/// Applies a band network's masks to a batch. A miss is by how much a masked bin differs from the clean one.
struct Masking {
  BandLayout layout;
  TensorView output;  ///< The network's, in fp32.
  TensorView noisy, clean;

  /// The loss's derivatives by the two outputs of a mask.
  struct Slopes {
    float by_gain = 0, by_turn = 0;
  };

  QUELL_HOST_DEVICE Bin miss(int frame, int bin) const {
    return bins_of(noisy, frame)[bin] * mask_at(layout.mask_of(frame, bin)).factor() - bins_of(clean, frame)[bin];
  }

  /// `miss_slopes` has the loss's derivative by each miss.
  QUELL_HOST_DEVICE Slopes slopes_at(MaskPlace place, const TensorView& miss_slopes) const {
    const int frame = place.row / kBands;
    const int band = place.row % kBands;
    const int bin = layout.first_bin_masked(band) + place.col / 2;
    if (bin < layout.first_bin(band) || bin >= layout.first_bin(band + 1)) return {};

    const auto through = [&](int k) { return bins_of(miss_slopes, frame)[k] * bins_of(noisy, frame)[k].conjugate(); };
    const Bin by_factor = bin == kBandBins - 2 ? through(bin) + through(bin + 1) : through(bin);
    const ComplexMask mask = mask_at(place);
    return {dot(by_factor, mask.factor()) * (1 - mask.gain), by_factor.imag * mask.gain * (1 - mask.turn * mask.turn)};
  }

  /// `spectra` has the misses or their slopes.
  void require_shapes(const TensorView& spectra) const {
    require_shape(output, noisy.rows * kBands, layout.outputs(), "a band network's output");
    for (const TensorView& each : {noisy, clean, spectra}) {
      require_shape(each, noisy.rows, 2 * kBandBins, "a batch of spectra");
    }
  }

 private:
  QUELL_HOST_DEVICE ComplexMask mask_at(MaskPlace place) const {
    const float* outputs = output.floats(place.row) + place.col;
    return {outputs[0], outputs[1]};
  }
};

}  // namespace quell
