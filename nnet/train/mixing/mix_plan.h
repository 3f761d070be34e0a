#pragma once

#include <cmath>
#include <cstdint>

#include "base/host_device.h"
#include "nnet/window.h"

// How one clip is made from the audio pool. The plan holds every random choice, so all devices mix the same clip.

namespace quell {

/// Speeds are whole numbers of these parts of 1, so that a sample's place on its tape is exact.
inline constexpr int kSpeedSteps = 64;
inline constexpr int kInterpolationTaps = 8;

/// The weights of the samples around one of the kSpeedSteps places between two samples.
struct alignas(16) Interpolation {
  float weights[kInterpolationTaps] = {};
};

/// An excerpt of the pool.
struct Cut {
  int64_t first = 0;
  float gain = 1;
};

/// A gain that goes in a line from 1 to 1 + `change`.
struct Ramp {
  int start = 0;
  float rate = 0;  ///< The share of the change that each sample makes.
  float change = 0;

  QUELL_HOST_DEVICE float at(int sample) const {
    return 1 + change * fminf(fmaxf(static_cast<float>(sample - start) * rate, 0.0F), 1.0F);
  }
};

/// One sound in a clip. Its cuts are added up, pass through the room and the filter, and are brought to its power.
struct Track {
  static constexpr int kMostCuts = 8;
  static constexpr int kFilterPoints = 8;

  int cut_count = 0;  ///< 0 if the clip has no such sound.
  int speed = kSpeedSteps;
  int begin = 0, end = 0;  ///< The cuts sound between these samples of the clip.
  Ramp ramp;
  Cut cuts[kMostCuts];
  Segment room;                         ///< Its blocks among the pool's rooms; none for a dry sound.
  float filter_db[kFilterPoints] = {};  ///< From 0 Hz to the last bin, closer together at low frequencies.
  float slope = 0;                      ///< On top of that, amplitudes fall as this power of the frequency.
  float power = 0;                      ///< The mean over its bins and frames; 0 leaves the level alone.

  /// How many samples each cut reads.
  int64_t length_on_tape() const { return int64_t{end - begin} * speed / kSpeedSteps + kInterpolationTaps; }

  QUELL_HOST_DEVICE float sample(const int16_t* pool, const Interpolation* table, int index) const {
    if (index < begin || index >= end) return 0;
    const auto place = static_cast<uint64_t>(index - begin) * speed;
    float sum = 0;
    for (int cut = 0; cut < cut_count; ++cut) {
      const int16_t* from = pool + cuts[cut].first + place / kSpeedSteps;
      sum += cuts[cut].gain * (speed == kSpeedSteps ? *from : interpolated(from, table[place % kSpeedSteps]));
    }
    return sum * ramp.at(index);
  }

  QUELL_HOST_DEVICE float filter_gain(int bin, int bins) const {
    constexpr float kDoublingsPerDb = 0.16609640F;
    const float place = sqrtf(static_cast<float>(bin) / static_cast<float>(bins - 1)) * (kFilterPoints - 1);
    const auto below = static_cast<int>(fminf(place, kFilterPoints - 2));
    const float db = filter_db[below] + (place - static_cast<float>(below)) * (filter_db[below + 1] - filter_db[below]);
    return exp2f(db * kDoublingsPerDb - slope * log2f(static_cast<float>(bin + 1)));
  }

  /// The factor on the filtered track, whose power is `measured`.
  QUELL_HOST_DEVICE float gain_for(float measured) const {
    return power > 0 && measured > 0 ? sqrtf(power) / sqrtf(measured) : 1;
  }

 private:
  QUELL_HOST_DEVICE static float interpolated(const int16_t* from, Interpolation kernel) {
    float sum = 0;
    for (int tap = 0; tap < kInterpolationTaps; ++tap) sum += kernel.weights[tap] * static_cast<float>(from[tap]);
    return sum;
  }
};

/// The clean clip is the first track, and the noisy one the sum of all.
struct MixPlan {
  static constexpr int kTracks = 6;

  Track tracks[kTracks];
  int kept_bins = INT32_MAX;  ///< Those above are zero in both.
};

}  // namespace quell
