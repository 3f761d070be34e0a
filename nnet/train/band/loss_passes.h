#pragma once

#include "nnet/train/band/loss_terms.h"

namespace quell {

/// Memory that a team shares while it works on a frame.
struct FrameScratch {
  float found[kBandBins];
  float wanted[kBandBins];
};

/// A SpectrumLoss on one frame, for both devices. All frames are measured before any is differentiated, since the
/// derivative depends on the whole clip.
///
/// A `Team` is one thread of a CPU or one warp of a GPU. Its `for_each(count, f)` calls `f` with each index and waits
/// for all, and its `sum(count, f)` does so too and gives every member the total. `total(x)` adds up the members' own
/// values.
template <class Team>
class LossPasses {
 public:
  QUELL_HOST_DEVICE LossPasses(const SpectrumLoss& loss, int frame, FrameScratch& scratch)
      : loss_(loss), weights_(loss.weights), scratch_(scratch), frame_(frame), time_(frame % loss.shape.frames) {
    // So all clips count alike. The noisy power bounds the factor where a clip has hardly any speech.
    const float clean = clip_mean([&](int other) { return loss.clean_powers[other]; });
    const float noisy = clip_mean([&](int other) { return loss.noisy_powers[other]; });
    scale_ = 1 / sqrtf(fmaxf(clean, 0.01F * noisy) + 1e-20F);
  }

  QUELL_HOST_DEVICE void measure() const {
    float own_error_power = 0;
    const float spectrum_error = team_.sum(kBandBins, [&](int bin) {
      const Bin estimate = clean(bin) + miss(bin);
      const float heard = BarkBands::heard_share(bin) / kBandBins;
      scratch_.found[bin] = heard * estimate.power();
      scratch_.wanted[bin] = heard * clean(bin).power();
      own_error_power += miss(bin).power();
      return CompressedError(estimate, clean(bin), weights_).value();
    });
    const float error_power = team_.total(own_error_power);

    FrameMeasures& measures = loss_.measures[frame_];
    team_.for_each(kBarkBands, [&](int band) {
      float found = kLeastPower;
      float wanted = kLeastPower;
      for (int bin = BarkBands::first_bin(band), end = BarkBands::first_bin(band + 1); bin < end; ++bin) {
        found += scratch_.found[bin];
        wanted += scratch_.wanted[bin];
      }
      measures.found[band] = sqrtf(found);
      measures.wanted[band] = sqrtf(wanted);
    });
    const float timbre = TimbreError(team_, measures, weights_).value();
    team_.for_each(1, [&](int) {
      measures.spectrum_error = spectrum_error / kBandBins;
      measures.cubed_timbre_error = timbre * timbre * timbre;
      measures.error_power = error_power / kBandBins;
    });
  }

  QUELL_HOST_DEVICE void differentiate() const {
    const FrameMeasures* all = loss_.measures;
    const float spectrum_error = clip_mean([&](int frame) { return all[frame].spectrum_error; });
    const float timbre_error = cbrtf(clip_mean([&](int frame) { return all[frame].cubed_timbre_error; }));
    const float error_power = kEnoughSnr + clip_mean([&](int frame) { return all[frame].error_power; });

    const TimbreError timbre(team_, all[frame_], weights_);
    const float over_clip = timbre.value() / timbre_error;
    const int into_run = time_ % EnvelopeError::kFrames;
    const int left = loss_.shape.frames - (time_ - into_run);
    const int run = left < EnvelopeError::kFrames ? left : EnvelopeError::kFrames;
    float* const band_slopes = scratch_.found;
    const float envelope_error = team_.sum(kBarkBands, [&](int band) {
      const EnvelopeError envelope(all + frame_ - into_run, run, band);
      band_slopes[band] = weights_.timbre * over_clip * over_clip * timbre.slope(band) +
                          weights_.envelope * envelope.slope(all[frame_]);
      return envelope.value();
    });
    team_.for_each(1, [&](int) {
      loss_.frame_losses[frame_] = spectrum_error + weights_.timbre * timbre_error +
                                   weights_.envelope * envelope_error + weights_.snr * logf(error_power / kEnoughSnr);
    });

    const float share = scale_ / (static_cast<float>(loss_.shape.all_frames()) * kBandBins);
    team_.for_each(kBandBins, [&](int bin) {
      const Bin estimate = clean(bin) + miss(bin);
      const Bin slope = CompressedError(estimate, clean(bin), weights_).slope() +
                        estimate * (2 * BarkBands::heard_share(bin) * band_slopes[BarkBands::of_bin(bin)]) +
                        miss(bin) * (2 * weights_.snr / error_power);
      bins_of(loss_.misses, frame_)[bin] = slope * share;
    });
  }

 private:
  static constexpr float kLeastPower = 1e-12F;  ///< Keeps the derivative of a band's amplitude finite.
  static constexpr float kEnoughSnr = 1e-3F;    ///< An error 30 dB under the speech hardly counts.

  template <class OfFrame>
  QUELL_HOST_DEVICE float clip_mean(const OfFrame& of_frame) const {
    const int frames = loss_.shape.frames;
    return team_.sum(frames, [&](int time) { return of_frame(frame_ - time_ + time); }) / static_cast<float>(frames);
  }

  QUELL_HOST_DEVICE Bin clean(int bin) const { return bins_of(loss_.clean, frame_)[bin] * scale_; }
  QUELL_HOST_DEVICE Bin miss(int bin) const { return bins_of(loss_.misses, frame_)[bin] * scale_; }

  Team team_;
  const SpectrumLoss& loss_;
  const LossWeights& weights_;
  FrameScratch& scratch_;
  int frame_, time_;
  float scale_;
};

}  // namespace quell
