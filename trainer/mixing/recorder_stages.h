#pragma once

#include "trainer/mixing/mix_stages.h"

// What phones and recorders do to a mixture, as team jobs that follow those of mix_stages.h.

namespace quell {

struct QuantiseFrames : MixBatch {
  static constexpr int kCodecBins = 16;

  TensorView noisy;

  int tasks() const { return shape.all_frames(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const float relative_step = plan_of(frame / shape.frames).recorder.codec_step;
    team.for_each(relative_step == 0 ? 0 : divide_up(bins(), kCodecBins), [&](int band) {
      const int first = band * kCodecBins;
      quantise(bins_of(noisy, frame) + first, bins() - first < kCodecBins ? bins() - first : kCodecBins, relative_step);
    });
  }

 private:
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
