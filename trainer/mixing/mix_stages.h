#pragma once

#include "nnet/band/band_features.h"
#include "trainer/index_batch.h"
#include "trainer/mixing/mix_plan.h"

// The team jobs that make a batch of clips from its plans, in the order in which they run. Transforms come between
// them. A signal is one track of one clip: all clips' first tracks, then all second ones, and so on.

namespace quell {

/// What the stages share. All pointers are into the device's memory.
struct MixBatch {
  static constexpr int kRunLength = 1024;  ///< The samples that one task renders.
  static constexpr int kBandwidthSteps = 64;

  ClipShape shape;
  int rate = 0;
  const MixPlan* plans = nullptr;  ///< One for each clip of each of `batches` batches.
  int64_t batches = 1;
  const int64_t* step = nullptr;  ///< Picks the batch, going round.
  const int16_t* pool = nullptr;
  const Interpolation* interpolation = nullptr;

  // For each signal.
  int* is_used = nullptr;
  int* has_room = nullptr;
  float* gains = nullptr;
  TensorView samples, filters;
  TensorView spectra;             ///< A row for each frame.
  float* frame_powers = nullptr;  ///< One for each frame.

  // For each clip.
  float* run_energies = nullptr;  ///< Of each run of its speech, as it is on the tape.
  float* step_powers = nullptr;   ///< Of its speech, in each of kBandwidthSteps parts of the spectrum.

  QUELL_HOST_DEVICE int signals() const { return samples.rows; }
  QUELL_HOST_DEVICE int bins() const { return filters.cols; }
  QUELL_HOST_DEVICE int runs() const { return divide_up(samples.cols, kRunLength); }
  QUELL_HOST_DEVICE const MixPlan& plan_of(int signal) const {
    return plans[*step % batches * shape.clips + signal % shape.clips];
  }
  QUELL_HOST_DEVICE const Track& track_of(int signal) const { return plan_of(signal).tracks[signal / shape.clips]; }

  /// Negative unless a signal is whispered.
  QUELL_HOST_DEVICE int64_t whisper_of(int signal) const {
    return signal / shape.clips <= MixPlan::target ? plan_of(signal).whisper : -1;
  }

  /// Adds some bins of a frame, after the filters and a gain.
  QUELL_HOST_DEVICE void add_filtered(int signal, int time, IndexBatch at, float gain,
                                      Bin (&sums)[IndexBatch::kSize]) const {
    const Bin* spectrum = bins_of(spectra, signal * shape.frames + time);
    const float* filter = filters.floats(signal);
    if (const int64_t whisper = whisper_of(signal); whisper >= 0) {
      QUELL_UNROLL
      for (int k = 0; k < IndexBatch::kSize; ++k)
        sums[k] = sums[k] + whispered(spectrum, at[k], pool + whisper + 2 * time * bins()) * (gain * filter[at[k]]);
    } else {
      for (int k = 0; k < IndexBatch::kSize; ++k) sums[k] = sums[k] + spectrum[at[k]] * (gain * filter[at[k]]);
    }
  }

  /// Noise under the speech's smoothed spectrum.
  QUELL_HOST_DEVICE Bin whispered(const Bin* spectrum, int bin, const int16_t* noise) const {
    const int reach = divide_up(2 * 150 * (bins() - 1), rate);
    float power = 0;
    for (int other = bin > reach ? bin - reach : 0; other <= bin + reach && other < bins(); ++other) {
      power += spectrum[other].power();
    }
    return Bin{static_cast<float>(noise[2 * bin]), static_cast<float>(noise[2 * bin + 1])} *
           (sqrtf(power / static_cast<float>(4 * reach + 2)) / kTapeDeviation);
  }
};

struct RenderTracks : MixBatch {
  int tasks() const { return signals() * runs(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int signal = task / runs();
    const int first = task % runs() * kRunLength;
    const Track& track = track_of(signal);
    team.for_each(first == 0 ? 1 : 0, [&](int) {
      is_used[signal] = track.cut_count;
      has_room[signal] = track.cut_count > 0 && track.room.response.count > 0 ? 1 : 0;
    });
    if (track.cut_count == 0) return;
    constexpr int kTogether = 8;
    float own = 0;
    team.for_each(kRunLength / kTogether, [&](int i) {
      const int start = first + i / kSpeedSteps * kSpeedSteps * kTogether + i % kSpeedSteps;
      float values[kTogether];
      track.render(pool, interpolation, start, values);
      for (int k = 0; k < kTogether; ++k) {
        if (start + k * kSpeedSteps < samples.cols) samples.floats(signal)[start + k * kSpeedSteps] = values[k];
        own += values[k] * values[k];
      }
    });
    const float energy = team.total(own);
    team.for_each(signal < shape.clips ? 1 : 0, [&](int) { run_energies[task] = energy; });
  }
};

struct MeasureBandwidth : MixBatch {
  int tasks() const { return shape.clips * kBandwidthSteps; }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int clip = task / kBandwidthSteps;
    if (!plan_of(clip).ends_with_speech) return;
    const int first = task % kBandwidthSteps * (bins() - 1) / kBandwidthSteps;
    const int count = (task % kBandwidthSteps + 1) * (bins() - 1) / kBandwidthSteps - first;
    // The frames at either end hold the click of the cut.
    const float power = team.sum((shape.frames - 2) * count, [&](int i) {
      return bins_of(spectra, clip * shape.frames + 1 + i / count)[first + i % count].power();
    });
    team.for_each(1, [&](int) { step_powers[task] = power; });
  }
};

struct DesignFilters : MixBatch {
  int tasks() const { return signals(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int signal) const {
    constexpr float kEdgeHertz = 150;
    if (is_used[signal] == 0) return;
    const MixPlan& plan = plan_of(signal);
    const float nyquist = 0.5F * static_cast<float>(rate);
    const float top = fminf(plan.highest_hertz, plan.ends_with_speech ? end_of_speech(signal % shape.clips) : INFINITY);
    const Colour& colour = track_of(signal).colour;
    team.for_each(bins(), [&](int bin) {
      const float hertz = nyquist * static_cast<float>(bin) / static_cast<float>(bins() - 1);
      filters.floats(signal)[bin] = colour.gain(hertz, nyquist) * plan.high_pass.gain(hertz) *
                                    (top < nyquist ? within_unit((top - hertz) / kEdgeHertz) : 1);
    });
  }

 private:
  QUELL_HOST_DEVICE float end_of_speech(int clip) const {
    constexpr float kLeastOfPeak = 3e-7F;
    const float* powers = step_powers + clip * kBandwidthSteps;
    float peak = 0;
    for (int i = 0; i < kBandwidthSteps; ++i) peak = fmaxf(peak, powers[i]);
    int steps = kBandwidthSteps;
    while (steps > 1 && powers[steps - 1] < kLeastOfPeak * peak) --steps;
    return static_cast<float>(steps * rate) / (2 * kBandwidthSteps);
  }
};

struct MeasureTracks : MixBatch {
  int tasks() const { return signals() * shape.frames; }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int signal = task / shape.frames;
    if (is_used[signal] == 0) return;
    float own = 0;
    team.for_each_batch(bins(), [&](IndexBatch at) {
      Bin values[IndexBatch::kSize];
      add_filtered(signal, task % shape.frames, at, 1, values);
      for (int k = 0; k < IndexBatch::kSize; ++k) own += at.has(k) ? values[k].power() : 0;
    });
    const float power = team.total(own);
    team.for_each(1, [&](int) { frame_powers[task] = power / static_cast<float>(bins()); });
  }
};

struct FindGains : MixBatch {
  float hops = 1;  ///< In a clip. It has more frames, but those at its ends are partly outside it.

  int tasks() const { return signals(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int signal) const {
    const int clip = signal % shape.clips;
    const bool is_speech = signal / shape.clips <= MixPlan::target;
    // The speech keeps its level against its target.
    const int measured = is_speech ? plan_of(clip).clean_track() * shape.clips + clip : signal;
    float gain = is_used[signal] == 0 ? 0 : 1;
    float wanted = track_of(signal).power;
    if (gain > 0 && wanted > 0) {
      const float power =
          team.sum(shape.frames, [&](int time) { return frame_powers[measured * shape.frames + time]; });
      if (is_speech) {
        // A clip of pauses is not turned up, or the hiss in them would pass for speech.
        constexpr float kUsualPower = 0.3F * kTapeDeviation * kTapeDeviation;
        const float energy = team.sum(runs(), [&](int run) { return run_energies[clip * runs() + run]; });
        wanted *= fminf(energy / static_cast<float>(samples.cols) / kUsualPower, 1);
        // Frames of noise lose half their power in overlap-add.
        if (whisper_of(signal) >= 0) wanted *= 2;
      }
      if (power > 0) gain = sqrtf(wanted * hops) / sqrtf(power);
    }
    team.for_each(1, [&](int) { gains[signal] = gain; });
  }
};

struct AddTracks : MixBatch {
  TensorView noisy, clean;

  int tasks() const { return shape.all_frames(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int frame) const {
    const int clip = frame / shape.frames;
    const int time = frame % shape.frames;
    const int target = plan_of(clip).clean_track() * shape.clips + clip;
    team.for_each_batch(bins(), [&](IndexBatch at) {
      Bin sums[IndexBatch::kSize];
      const auto write = [&](const TensorView& to) {
        for (int k = 0; k < IndexBatch::kSize; ++k) {
          if (at.has(k)) bins_of(to, frame)[at[k]] = sums[k];
        }
      };
      add_filtered(target, time, at, gains[target], sums);
      write(clean);
      if (target != clip) {
        for (Bin& sum : sums) sum = {};
        add_filtered(clip, time, at, gains[clip], sums);
      }
      for (int signal = MixPlan::second_noise * shape.clips + clip; signal < signals(); signal += shape.clips) {
        if (gains[signal] != 0) add_filtered(signal, time, at, gains[signal], sums);
      }
      write(noisy);
    });
  }
};

/// On the finished samples, since a filter would smear the silence.
struct MuteStarts : MixBatch {
  TensorView noisy, clean;

  int tasks() const { return shape.clips * runs(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int clip = task / runs();
    const int first = task % runs() * kRunLength;
    const int left = plan_of(clip).muted - first;
    team.for_each(left < kRunLength ? left : kRunLength,
                  [&](int i) { noisy.floats(clip)[first + i] = clean.floats(clip)[first + i] = 0; });
  }
};

}  // namespace quell
