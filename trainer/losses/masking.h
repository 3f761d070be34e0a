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
  const MaskPlace* places = nullptr;  ///< Of all masks. Those for several bins come last,
  int plain_masks = 0;                ///< after this many.
  TensorView by_estimate;
  const float* clip_factors = nullptr;  ///< On the gradient of each clip.
  int frames_in_clip = 1;
  TensorView by_output;

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const float clip_factor = clip_factors[frame / frames_in_clip];
    const Bin* by_bins = bins_of(by_estimate, frame);
    const Bin* bins = bins_of(noisy, frame);
    const auto put = [&](MaskPlace place, MaskOutputs outputs, Bin by_factor) {
      const ComplexMask mask = layout.mask_at(place.point, outputs.values);
      const float by_gain = dot(by_factor, mask.factor()) * (1 - mask.gain);
      const float by_turn =
          place.point < layout.fine_points() ? by_factor.imag * mask.gain * (1 - mask.turn * mask.turn) : 0;
      team.put(by_output, frame * layout.bands() + place.band, place.col, clip_factor * by_gain, clip_factor * by_turn);
    };
    team.for_each_batch(plain_masks, [&](IndexBatch at) {
      MaskPlace own[IndexBatch::kSize];
      MaskOutputs outputs[IndexBatch::kSize];
      Bin by_factors[IndexBatch::kSize];
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        own[k] = places[at[k]];
        // Without branches, which would keep the reads apart.
        const int bin = layout.first_bin(own[k].point < 0 ? 0 : own[k].point);
        outputs[k] = outputs_at(frame, own[k]);
        by_factors[k] = by_bins[bin] * bins[bin].conjugate();
      }
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        if (at.has(k)) put(own[k], outputs[k], own[k].point < 0 ? Bin() : by_factors[k]);
      }
    });
    team.for_each(layout.bands() * layout.masks() - plain_masks, [&](int index) {
      constexpr int kTogether = 9;  // The most bins of a point in frames of 32 ms.
      const MaskPlace place = places[plain_masks + index];
      const MaskOutputs outputs = outputs_at(frame, place);
      const int end = layout.end_bin(place.point);
      Bin by_factor;
      for (int first = layout.first_bin(place.point); first < end; first += kTogether) {
        QUELL_UNROLL
        for (int k = 0; k < kTogether; ++k) {
          const int bin = first + k < end ? first + k : first;
          by_factor = by_factor + by_bins[bin] * bins[bin].conjugate() * (first + k < end ? 1.0F : 0.0F);
        }
      }
      put(place, outputs, by_factor);
    });
  }
};

}  // namespace quell
