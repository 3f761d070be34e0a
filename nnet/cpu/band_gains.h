#pragma once

#include <span>
#include <vector>

#include "features/fft.h"
#include "nnet/band/band_layout.h"

namespace quell::cpu {

/// Bins above those of a model get the mean gain of its highest quarter, which starts here.
inline int first_high_bin(const BandLayout& layout) { return (layout.bins() - 1) * 3 / 4; }

/// Turns a band network's outputs into a gain for each bin of a spectrum at any rate.
class BandGains {
 public:
  /// `stride` is from one band's outputs to the next's.
  BandGains(const BandLayout& layout, int stride);

  /// For one frame.
  void write(const float* outputs, std::span<Complex> gains) const;

 private:
  BandLayout layout_;
  std::vector<int> places_;  ///< Of each point's mask among the outputs.
};

}  // namespace quell::cpu
