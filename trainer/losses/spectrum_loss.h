#pragma once

#include "trainer/index_batch.h"
#include "trainer/losses/loss_terms.h"

// The team jobs of a band network's loss. All frames are measured before any is differentiated, since the gradient
// depends on the whole clip.

namespace quell {

/// The mean square of each hop of noisy and of clean samples, side by side.
struct HopPowers {
  TensorView noisy, clean;
  int hop = 1;
  float* powers = nullptr;

  QUELL_HOST_DEVICE int hops() const { return divide_up(noisy.cols, hop); }
  int tasks() const { return 2 * noisy.rows * hops(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int first = task / 2 % hops() * hop;
    const float* samples = (task % 2 == 0 ? noisy : clean).floats(task / 2 / hops()) + first;
    const int count = first + hop < noisy.cols ? hop : noisy.cols - first;
    const float energy = team.sum(count, [&](int i) { return samples[i] * samples[i]; });
    team.for_each(1, [&](int) { powers[task] = energy / static_cast<float>(hop); });
  }
};

/// An estimate beside the clean spectra, at one length of frame. A task is a frame.
struct SpectrumPair {
  ClipShape shape;
  LossWeights weights;
  int fine_bins = 0;  ///< Those under 8 kHz.
  float unit = 1;     ///< Gives the fine bins a mean power of 1, if that is where a clip with a power of 1 has it all.
  float part = 1;     ///< Of the spectrum's error.
  const float* clip_powers = nullptr;  ///< The noisy and the clean one of each clip.
  TensorView clean;
  TensorView estimate;            ///< Is replaced by the gradient of its clip's sum of terms.
  float* frame_losses = nullptr;  ///< Gets values whose mean over a clip is that sum.

  int tasks() const { return shape.all_frames(); }
  QUELL_HOST_DEVICE int bins() const { return clean.cols / 2; }

  /// So that all clips count alike. The noisy power bounds it where a clip has hardly any speech.
  QUELL_HOST_DEVICE float scale_at(int frame) const {
    const float* powers = clip_powers + 2 * (frame / shape.frames);
    return unit / sqrtf(fmaxf(powers[1], 0.01F * powers[0]) + 1e-20F);
  }

  /// Replaces a frame of the estimate by the gradient, and gives the spectrum's error. `other_terms` takes a fine bin
  /// and its two values, and gives the gradient of the other terms by the first.
  template <class Team, class OtherTerms>
  QUELL_HOST_DEVICE float differentiate(const Team& team, int frame, const OtherTerms& other_terms) const {
    const float scale = scale_at(frame);
    const float on_fine = part / static_cast<float>(fine_bins);
    const float on_treble = part * weights.treble / fmaxf(static_cast<float>(bins() - fine_bins), 1);
    float own = 0;
    team.for_each_batch(bins(), [&](IndexBatch at) {
      Bin found[IndexBatch::kSize], wanted[IndexBatch::kSize];
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        found[k] = bins_of(estimate, frame)[at[k]] * scale;
        wanted[k] = bins_of(clean, frame)[at[k]] * scale;
      }
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        if (!at.has(k)) break;
        const CompressedError error(found[k], wanted[k], weights);
        const bool is_fine = at[k] < fine_bins;
        const Bin gradient = is_fine ? error.gradient() * on_fine + other_terms(at[k], found[k], wanted[k])
                                     : error.gradient() * on_treble;
        bins_of(estimate, frame)[at[k]] = gradient * (scale / static_cast<float>(shape.frames));
        own += (is_fine ? on_fine : on_treble) * error.value();
      }
    });
    return team.total(own);
  }
};

struct ShortFrameGradients : SpectrumPair {
  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const float total = differentiate(team, frame, [](int, Bin, Bin) { return Bin(); });
    team.for_each(1, [&](int) { frame_losses[frame] = total; });
  }
};

/// The pair in the network's own frames, which has all the terms.
struct FramePairs : SpectrumPair {
  BarkBands bark;
  FrameMeasures* measures = nullptr;  ///< One for each frame.
};

struct MeasureFrames : FramePairs {
  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    constexpr float kLeastPower = 1e-12F;  // Keeps the derivative of a band's amplitude finite.
    const float scale = scale_at(frame);
    const Bin* found = bins_of(estimate, frame);
    const Bin* wanted = bins_of(clean, frame);
    const float on_power = scale * scale / static_cast<float>(fine_bins);
    FrameMeasures& measured = measures[frame];
    const float error_power = team.sum(kBarkBands, [&](int band) {
      float found_power = 0;
      float wanted_power = 0;
      float error = 0;
      for (int bin = bark.first_bin[band]; bin < bark.first_bin[band + 1]; ++bin) {
        found_power += bark.audibility(bin) * found[bin].power();
        wanted_power += bark.audibility(bin) * wanted[bin].power();
        error += (found[bin] - wanted[bin]).power();
      }
      measured.found[band] = sqrtf(found_power * on_power + kLeastPower);
      measured.wanted[band] = sqrtf(wanted_power * on_power + kLeastPower);
      return error * on_power;
    });
    const float perceptual = PerceptualError(team, measured, weights).value();
    team.for_each(1, [&](int) {
      measured.cubed_perceptual_error = perceptual * perceptual * perceptual;
      measured.error_power = error_power;
    });
  }
};

struct FrameGradients : FramePairs {
  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    constexpr float kEnoughSnr = 1e-3F;  // An error 30 dB under the speech hardly counts.
    const int time = frame % shape.frames;
    const FrameMeasures* clip = measures + frame - time;
    const float per_frame = 1 / static_cast<float>(shape.frames);
    const float perceptual_error = cbrtf(
        per_frame * team.sum(shape.frames, [&](int other) { return clip[other].cubed_perceptual_error; }) + 1e-12F);
    const float error_power =
        kEnoughSnr + per_frame * team.sum(shape.frames, [&](int other) { return clip[other].error_power; });

    const PerceptualError perceptual(team, clip[time], weights);
    const float over_clip = perceptual.value() / perceptual_error;
    const int run_start = time - time % EnvelopeError::kFrames;
    const int run =
        shape.frames - run_start < EnvelopeError::kFrames ? shape.frames - run_start : EnvelopeError::kFrames;
    float* const by_band_power = team.scratch();
    const float envelope_error = team.sum(kBarkBands, [&](int band) {
      by_band_power[band] = weights.perceptual * over_clip * over_clip * perceptual.gradient(band);
      if (weights.envelope == 0) return 0.0F;
      const EnvelopeError envelope(clip + run_start, run, band);
      by_band_power[band] += weights.envelope * envelope.gradient(clip[time]);
      return envelope.value();
    });

    const float spectrum_error = differentiate(team, frame, [&](int bin, Bin found, Bin wanted) {
      return (found * (bark.audibility(bin) * by_band_power[bark.band_of[bin]]) +
              (found - wanted) * (weights.snr / error_power)) *
             (2 / static_cast<float>(fine_bins));
    });
    team.for_each(1, [&](int) {
      frame_losses[frame] = spectrum_error + weights.perceptual * perceptual_error + weights.envelope * envelope_error +
                            weights.snr * logf(error_power / kEnoughSnr);
    });
  }
};

/// Each clip's loss, and the factor that turns the gradient of its sum of terms into that of the batch's mean loss.
struct ClipLosses {
  int clips = 0;
  int frames = 0, short_frames = 0;  ///< In each clip; there may be no short ones.
  const float* frame_losses = nullptr;
  const float* short_frame_losses = nullptr;
  bool takes_root = false;
  float* losses = nullptr;
  float* factors = nullptr;

  int tasks() const { return clips; }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int clip) const {
    const auto mean = [&](const float* values, int count) {
      return team.sum(count, [&](int time) { return values[clip * count + time] / static_cast<float>(count); });
    };
    const float sum = mean(frame_losses, frames) + mean(short_frame_losses, short_frames);
    const float loss = takes_root ? sqrtf(sum + 1e-3F) : sum;
    team.for_each(1, [&](int) {
      losses[clip] = loss;
      factors[clip] = (takes_root ? 0.5F / loss : 1) / static_cast<float>(clips);
    });
  }
};

}  // namespace quell
