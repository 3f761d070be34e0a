#pragma once

#include "nnet/band/features.h"

namespace quell {

/// Turns each clip's spectra into samples by overlap-add, and those into spectra again. Masked frames disagree where
/// they overlap, so only this shows what a listener gets.
struct Resynthesis {
  static constexpr int kHop = kBandBins - 1;
  static constexpr int kFrame = 2 * kHop;

  ClipShape shape;
  const float* window = nullptr;  ///< For both analysis and synthesis.
  const Bin* roots = nullptr;     ///< exp(-2 pi i k / kFrame) for each k below kFrame.
  TensorView from, to;            ///< Distinct.
  /// Whether the spectra are a loss's derivatives, on their way back. The map is its own transpose but for the first
  /// and the last bin, which have no mirror image and so count half.
  bool is_backward = false;

  /// Takes a bin of `from` to the inverse transform.
  QUELL_HOST_DEVICE Bin entering(int frame, int bin) const {
    const Bin value = bins_of(from, frame)[bin] * (1.0F / kFrame);
    return is_edge(bin) ? Bin{is_backward ? 2 * value.real : value.real, 0} : value;
  }

  /// Takes a bin of the forward transform to `to`.
  QUELL_HOST_DEVICE void leave(int frame, int bin, Bin value) const {
    bins_of(to, frame)[bin] = is_backward && is_edge(bin) ? value * 0.5F : value;
  }

  void require_shapes() const {
    require_shape(from, shape.all_frames(), 2 * kBandBins, "a batch of spectra");
    require_shape(to, shape.all_frames(), 2 * kBandBins, "a batch of resynthesised spectra");
  }

 private:
  QUELL_HOST_DEVICE static bool is_edge(int bin) { return bin % kHop == 0; }
};

}  // namespace quell
