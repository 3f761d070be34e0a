#pragma once

#include "trainer/mixing/mix_stages.h"

// What phones and recorders do to a mixture, as team jobs that follow those of mix_stages.h.

namespace quell {

/// Automatic gain, then a codec.
struct RecordFrames : MixBatch {
  static constexpr int kHeardFrames = 64;
  static constexpr int kCodecBins = 16;

  TensorView noisy, clean;

  int tasks() const { return shape.all_frames(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const int clip = frame / shape.frames;
    const Recorder& recorder = plan_of(clip).recorder;
    Bin* const spectrum = bins_of(noisy, frame);
    if (recorder.compression > 0) {
      const float gain = recorder.gain_at(recent_power(team, clip, frame % shape.frames, recorder.decay));
      // The target has it too: no one could tell it from a talker who moves.
      team.for_each(bins(), [&](int bin) {
        spectrum[bin] = spectrum[bin] * gain;
        bins_of(clean, frame)[bin] = bins_of(clean, frame)[bin] * gain;
      });
    }
    if (recorder.codec_step == 0) return;
    team.for_each(divide_up(bins(), kCodecBins), [&](int band) {
      const int first = band * kCodecBins;
      quantise(spectrum + first, bins() - first < kCodecBins ? bins() - first : kCodecBins, recorder.codec_step);
    });
  }

 private:
  /// The mixture's mean power, as the sum of its tracks', with weights that fall off into the past.
  template <class Team>
  QUELL_HOST_DEVICE float recent_power(const Team& team, int clip, int time, float decay) const {
    const int ages = time < kHeardFrames ? time + 1 : kHeardFrames;
    const float power = team.sum(ages, [&](int age) {
      float sum = 0;
      for (int signal = clip; signal < signals(); signal += shape.clips) {
        if (signal / shape.clips != MixPlan::target && gains[signal] != 0)
          sum += gains[signal] * gains[signal] * frame_powers[signal * shape.frames + time - age];
      }
      return sum * powf(decay, static_cast<float>(age));
    });
    return power * (1 - decay) / (1 - powf(decay, static_cast<float>(ages)));
  }

  /// As a transform codec does, in steps that follow each band's level. So its weak bins become holes.
  QUELL_HOST_DEVICE static void quantise(Bin* band, int count, float relative_step) {
    float power = 0;
    for (int bin = 0; bin < count; ++bin) power += band[bin].power();
    const float step = relative_step * sqrtf(power / static_cast<float>(2 * count));
    for (int bin = 0; bin < count && step > 0; ++bin)
      band[bin] = Bin{rintf(band[bin].real / step), rintf(band[bin].imag / step)} * step;
  }
};

/// Clipping and a DC offset, on the finished samples.
struct RecordSamples : MixBatch {
  TensorView noisy;

  int tasks() const { return shape.clips * runs(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int clip = task / runs();
    const int first = task % runs() * kRunLength;
    const Recorder& recorder = plan_of(clip).recorder;
    if (recorder.ceiling == 0 && recorder.dc_offset == 0) return;
    const float ceiling = recorder.ceiling == 0 ? INFINITY : recorder.ceiling;
    float* const run = noisy.floats(clip) + first;
    team.for_each(noisy.cols - first < kRunLength ? noisy.cols - first : kRunLength,
                  [&](int i) { run[i] = fminf(fmaxf(run[i], -ceiling), ceiling) + recorder.dc_offset; });
  }
};

}  // namespace quell
