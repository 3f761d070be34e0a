#pragma once

#include <cmath>
#include <cstdint>

#include "base/host_device.h"
#include "nnet/window.h"

// How one clip is made from the audio pool. The plan holds every random choice, so all devices mix the same clip.

namespace quell {

/// Of the pool's recordings, unless their peaks are too high for it. It leaves 30 dB for those, and rounding noise
/// 71 dB down.
inline constexpr float kTapeDeviation = 1024;

/// Speeds are whole numbers of these parts of 1, so that a sample's place on its tape is exact.
inline constexpr int kSpeedSteps = 64;
inline constexpr int kInterpolationTaps = 8;

/// The weights of the samples around one of the kSpeedSteps places between two samples.
struct alignas(16) Interpolation {
  float weights[kInterpolationTaps] = {};
};

QUELL_HOST_DEVICE inline float amplitude_of(float db) { return exp2f(db * 0.16609640F); }
QUELL_HOST_DEVICE inline float within_unit(float x) { return fminf(fmaxf(x, 0.0F), 1.0F); }

/// The samples at `place`, on a line between the two nearest.
QUELL_HOST_DEVICE inline float between(const int16_t* samples, float place) {
  const auto below = static_cast<int>(place);
  return samples[below] + (place - static_cast<float>(below)) * static_cast<float>(samples[below + 1] - samples[below]);
}

/// An excerpt of the pool, or one period of a tone there.
struct Cut {
  /// The first sample of a period is repeated after its last.
  static constexpr int kPeriod = 2048;

  int64_t first = 0;
  float gain = 1;
  uint32_t frequency = 0;  ///< Of a tone, in 2^-32 periods for each sample.
};

/// A gain that goes in a line from 1 to 1 + `change`.
struct Ramp {
  int start = 0;
  float rate = 0;  ///< The part of the change that each sample makes.
  float change = 0;

  QUELL_HOST_DEVICE float at(int sample) const {
    return 1 + change * within_unit(static_cast<float>(sample - start) * rate);
  }
};

/// A gain whose decibels follow the pool's white noise, played very slowly.
struct Gusts {
  int64_t first = 0;
  float rate = 0;
  float deviation_db = 0;

  QUELL_HOST_DEVICE float at(const int16_t* pool, int sample) const {
    if (deviation_db == 0) return 1;
    return amplitude_of(between(pool + first, static_cast<float>(sample) * rate) * (deviation_db / kTapeDeviation));
  }
};

/// Silence between two samples, with a fade on either side.
struct Pause {
  int begin = 0, end = 0;
  float fade = 0;  ///< The gain's step from sample to sample; 0 if there is no pause.

  QUELL_HOST_DEVICE float at(int sample) const {
    return fade == 0 ? 1 : within_unit(fade * static_cast<float>(sample < begin ? begin - sample : sample - end));
  }
  QUELL_HOST_DEVICE bool is_steady(int first, int last) const {
    return at(first) == at(last) && (first < begin) == (last < begin);
  }
};

struct HighPass {
  float hertz = 0;  ///< 0 passes all.
  float order = 2;  ///< Of the power's fall.

  QUELL_HOST_DEVICE float gain(float at_hertz) const {
    return hertz == 0 ? 1 : 1 / sqrtf(1 + powf(hertz / fmaxf(at_hertz, 1), order));
  }
};

/// A smooth filter, without a phase.
struct Colour {
  static constexpr int kPoints = 10;

  float db[kPoints] = {};  ///< From 0 Hz to the last bin, closer together at low frequencies.
  float slope = 0;         ///< On top of that, amplitudes fall as this power of the frequency,
  float knee_hertz = 30;   ///< from here on.
  HighPass high_pass;

  QUELL_HOST_DEVICE float gain(float hertz, float highest_hertz) const {
    const float place = powf(hertz / highest_hertz, 0.4F) * (kPoints - 1);
    const auto below = static_cast<int>(fminf(place, kPoints - 2));
    const float over_knee = hertz / knee_hertz;
    return amplitude_of(db[below] + (place - static_cast<float>(below)) * (db[below + 1] - db[below])) *
           powf(1 + over_knee * over_knee, -slope / 2) * high_pass.gain(hertz);
  }
};

/// A room impulse response in the pool. From the sample `kept` on, it may be made to die away faster.
struct Room {
  Segment response;  ///< Empty for a dry sound.
  int kept = 0;
  float db_per_sample = 0;

  QUELL_HOST_DEVICE float sample(const int16_t* pool, int index) const {
    if (index >= response.count) return 0;
    return pool[response.first + index] * (1.0F / INT16_MAX) *
           amplitude_of(db_per_sample * fmaxf(static_cast<float>(index - kept), 0));
  }
};

/// One sound in a clip. Its cuts are added up, pass through the room and the filters, and are brought to its power.
struct Track {
  static constexpr int kMostCuts = 8;

  int cut_count = 0;  ///< 0 if the clip has no such sound.
  int speed = kSpeedSteps;
  int begin = 0, end = 0;  ///< The cuts sound between these samples of the clip.
  Cut cuts[kMostCuts];
  Ramp ramp;
  Gusts gusts;
  Pause late_start, pause;
  Room room;
  Colour colour;
  float power = 0;  ///< The mean over its bins and frames; 0 leaves the level alone.

  /// How many samples each cut reads.
  int64_t length_on_tape() const { return int64_t{end - begin} * speed / kSpeedSteps + kInterpolationTaps; }

  /// Some samples from `first` on. They are kSpeedSteps apart, and so all lie alike between those of the tape.
  template <int Count>
  QUELL_HOST_DEVICE void render(const int16_t* pool, const Interpolation* table, int first,
                                float (&samples)[Count]) const {
    const int last = first + (Count - 1) * kSpeedSteps;
    for (float& sample : samples) sample = 0;
    if (last < begin || first >= end) return;
    // Nearly all are of this kind, which takes less work.
    if (first >= begin && last < end && is_steady(first, last)) {
      add_cuts(pool, table, first, samples, [](int) { return true; });
      const float gain = ramp.at(first) * late_start.at(first) * pause.at(first);
      for (float& sample : samples) sample *= gain;
      return;
    }
    const auto sounds = [&](int k) { return first + k * kSpeedSteps >= begin && first + k * kSpeedSteps < end; };
    add_cuts(pool, table, first, samples, sounds);
    QUELL_UNROLL
    for (int k = 0; k < Count; ++k) {
      const int index = first + k * kSpeedSteps;
      samples[k] =
          sounds(k) ? samples[k] * ramp.at(index) * gusts.at(pool, index) * late_start.at(index) * pause.at(index) : 0;
    }
  }

 private:
  QUELL_HOST_DEVICE bool is_steady(int first, int last) const {
    return gusts.deviation_db == 0 && ramp.at(first) == ramp.at(last) && late_start.is_steady(first, last) &&
           pause.is_steady(first, last);
  }

  /// Only the samples for which `sounds` holds lie on the tape.
  template <int Count, class Sounds>
  QUELL_HOST_DEVICE void add_cuts(const int16_t* pool, const Interpolation* table, int first, float (&samples)[Count],
                                  const Sounds& sounds) const {
    const int64_t place = int64_t{first - begin} * speed;
    const int64_t between_samples = place & (kSpeedSteps - 1);
    const int64_t start = (place - between_samples) / kSpeedSteps;
    for (const Cut* cut = cuts; cut < cuts + cut_count; ++cut) {
      const int16_t* from = pool + cut->first;
      if (cut->frequency != 0) {
        QUELL_UNROLL
        for (int k = 0; k < Count; ++k) {
          const uint32_t phase = cut->frequency * static_cast<uint32_t>(first + k * kSpeedSteps);
          samples[k] += cut->gain * between(from, static_cast<float>(phase >> 8) * (Cut::kPeriod * 0x1p-24F));
        }
      } else if (speed == kSpeedSteps) {
        QUELL_UNROLL
        for (int k = 0; k < Count; ++k)
          samples[k] += cut->gain * static_cast<float>(from[sounds(k) ? start + k * kSpeedSteps : 0]);
      } else {
        const Interpolation kernel = table[between_samples];
        QUELL_UNROLL
        for (int k = 0; k < Count; ++k)
          samples[k] += cut->gain * interpolated(from + (sounds(k) ? start + k * speed : 0), kernel);
      }
    }
  }

  QUELL_HOST_DEVICE static float interpolated(const int16_t* from, Interpolation kernel) {
    float sum = 0;
    for (int tap = 0; tap < kInterpolationTaps; ++tap) sum += kernel.weights[tap] * static_cast<float>(from[tap]);
    return sum;
  }
};

/// What a phone or a recorder does to the mixture. A zero turns each effect off.
struct Recorder {
  float codec_step = 0;  ///< Against the deviation of a band's values.
  float ceiling = 0;     ///< Where the samples clip.
  float dc_offset = 0;
};

/// The clean clip is the target, or without one the speech. The noisy clip is the sum of all tracks but the target.
struct MixPlan {
  /// Those before `noise` may have a room.
  enum Role { speech, target, second_noise, babble, noise, coloured_noise, transient };
  static constexpr int kTracks = transient + 1;

  Track tracks[kTracks];
  /// If the speech is whispered, where in the pool's white noise its excitation starts; else negative.
  int64_t whisper = -1;

  // The channel, which all tracks pass.
  HighPass high_pass;
  float highest_hertz = INFINITY;
  bool ends_with_speech = false;  ///< Whether it also ends where the speech's treble does.
  int muted = 0;                  ///< Samples of digital silence at the start.
  Recorder recorder;

  QUELL_HOST_DEVICE int clean_track() const { return tracks[target].cut_count > 0 ? target : speech; }
};

}  // namespace quell
