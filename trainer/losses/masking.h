#pragma once

#include "nnet/band/band_features.h"
#include "trainer/index_batch.h"

// Team jobs that apply a band network's masks to a batch, and take the loss's gradient back through them. A task is a
// frame.

namespace quell {

/// Where a mask's pair of outputs is among a frame's, and the point that it is for; negative if it is not used.
struct alignas(8) MaskPlace {
  int16_t band = 0, col = 0, point = 0;
};

struct alignas(8) MaskOutputs {
  float values[2] = {};
};

struct Masking {
  BandLayout layout;
  TensorView output;  ///< The network's, in fp32.
  TensorView noisy;

  int tasks() const { return noisy.rows; }

  QUELL_HOST_DEVICE MaskOutputs outputs_at(int frame, MaskPlace place) const {
    return *reinterpret_cast<const MaskOutputs*>(output.floats(frame * layout.bands() + place.band) + place.col);
  }
};

struct ApplyMasks : Masking {
  const MaskPlace* places = nullptr;  ///< Of each bin's mask.
  TensorView estimate;

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    team.for_each_batch(layout.bins(), [&](IndexBatch at) {
      int points[IndexBatch::kSize];
      MaskOutputs outputs[IndexBatch::kSize];
      Bin bins[IndexBatch::kSize];
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        const MaskPlace place = places[at[k]];
        points[k] = place.point;
        outputs[k] = outputs_at(frame, place);
        bins[k] = bins_of(noisy, frame)[at[k]];
      }
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        if (at.has(k))
          bins_of(estimate, frame)[at[k]] = bins[k] * layout.mask_at(points[k], outputs[k].values).factor();
      }
    });
  }
};

struct MaskGradients : Masking {
  const MaskPlace* places = nullptr;  ///< Of all masks.
  TensorView by_estimate;
  const float* clip_factors = nullptr;  ///< On the gradient of each clip.
  int frames_in_clip = 1;
  TensorView by_output;

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const float clip_factor = clip_factors[frame / frames_in_clip];
    const auto through = [&](int bin) {
      return bins_of(by_estimate, frame)[bin] * bins_of(noisy, frame)[bin].conjugate();
    };
    team.for_each_batch(layout.bands() * layout.masks(), [&](IndexBatch at) {
      MaskPlace own[IndexBatch::kSize];
      MaskOutputs outputs[IndexBatch::kSize];
      Bin by_factors[IndexBatch::kSize];
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        own[k] = places[at[k]];
        outputs[k] = outputs_at(frame, own[k]);
        by_factors[k] = through(layout.first_bin(own[k].point < 0 ? 0 : own[k].point));
      }
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        if (!at.has(k)) break;
        float by_gain = 0;
        float by_turn = 0;
        if (const int point = own[k].point; point >= 0) {
          for (int bin = layout.first_bin(point) + 1; bin < layout.end_bin(point); ++bin)
            by_factors[k] = by_factors[k] + through(bin);
          const ComplexMask mask = layout.mask_at(point, outputs[k].values);
          by_gain = dot(by_factors[k], mask.factor()) * (1 - mask.gain);
          if (point < layout.fine_points()) by_turn = by_factors[k].imag * mask.gain * (1 - mask.turn * mask.turn);
        }
        team.put(by_output, frame * layout.bands() + own[k].band, own[k].col, clip_factor * by_gain,
                 clip_factor * by_turn);
      }
    });
  }
};

}  // namespace quell
