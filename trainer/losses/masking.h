#pragma once

#include "nnet/band/band_features.h"

// Team jobs that apply a band network's masks to a batch, and take the loss's gradient back through them. A task is a
// frame.

namespace quell {

struct Masking {
  BandLayout layout;
  TensorView output;  ///< The network's, in fp32.
  TensorView noisy;

  int tasks() const { return noisy.rows; }

  /// Calls `visit` with the row and the column of each pair of outputs, and the point that it is for.
  template <class Team, class Visit>
  QUELL_HOST_DEVICE void for_each_mask(const Team& team, int frame, const Visit& visit) const {
    team.for_each(layout.bands() * layout.masks(), [&](int index) {
      const int band = index / layout.masks();
      const int mask = index % layout.masks();
      visit(frame * layout.bands() + band, 2 * mask, layout.point_masked(band, mask));
    });
  }
};

struct ApplyMasks : Masking {
  TensorView estimate;

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    for_each_mask(team, frame, [&](int row, int col, int point) {
      if (point < 0) return;
      const Bin factor = layout.mask_at(point, output.floats(row) + col).factor();
      for (int bin = layout.first_bin(point); bin < layout.end_bin(point); ++bin) {
        bins_of(estimate, frame)[bin] = bins_of(noisy, frame)[bin] * factor;
      }
    });
  }
};

struct MaskGradients : Masking {
  TensorView by_estimate;
  const float* clip_factors = nullptr;  ///< On the gradient of each clip.
  int frames_in_clip = 1;
  TensorView by_output;

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const float clip_factor = clip_factors[frame / frames_in_clip];
    for_each_mask(team, frame, [&](int row, int col, int point) {
      float by_gain = 0;
      float by_turn = 0;
      if (point >= 0) {
        Bin by_factor;
        for (int bin = layout.first_bin(point); bin < layout.end_bin(point); ++bin) {
          by_factor = by_factor + bins_of(by_estimate, frame)[bin] * bins_of(noisy, frame)[bin].conjugate();
        }
        const ComplexMask mask = layout.mask_at(point, output.floats(row) + col);
        by_gain = dot(by_factor, mask.factor()) * (1 - mask.gain);
        if (point < layout.fine_points()) by_turn = by_factor.imag * mask.gain * (1 - mask.turn * mask.turn);
      }
      team.put(by_output, row, col, clip_factor * by_gain, clip_factor * by_turn);
    });
  }
};

}  // namespace quell
