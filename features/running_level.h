#pragma once

#include <algorithm>
#include <cmath>

#include "base/host_device.h"

namespace quell {

/// What the running level says of one frame.
struct alignas(8) FrameLevel {
  float power = 0;       ///< The level, as a mean power of a bin. Never zero.
  float trend_rate = 0;  ///< How far the frame moves each bin's running mean towards its own value, from 0 to 1.

  QUELL_HOST_DEVICE bool is_silent() const { return trend_rate == 0; }
};

/// How a running level, and the trend of each bin, forget.
struct LevelRule {
  static LevelRule of(double hop_seconds, bool is_robust) {
    const auto decay = [&](double seconds) {
      return static_cast<float>(is_robust ? 1 - std::min(hop_seconds / seconds, 1.0)
                                          : std::exp(-hop_seconds / seconds));
    };
    return {decay(2), decay(0.96), is_robust};
  }

  float level_decay = 0, trend_decay = 0;  ///< From frame to frame.
  bool is_robust = false;
};

/// The level of a stream, which the band network's features are relative to: the mean amplitude of about the last two
/// seconds, without digital silence. It is causal and proportional to the input. All zeros is the start of a stream.
///
/// Only its length tells a transient from the onset of speech. So by a robust rule, a loud frame counts in full only if
/// the frame `kProofFrames` before it was loud too.
class RunningLevel {
 public:
  static constexpr int kProofFrames = 16;
  static constexpr float kLargestRise = 2;
  static constexpr float kHeadroom = 16;  ///< No frame stands higher over the level, which bounds the features.
  static constexpr float kSilence = 1e-24F;

  /// Takes the mean power of the next frame's bins.
  QUELL_HOST_DEVICE FrameLevel hear(float power, const LevelRule& rule) {
    const bool is_sound = power > kSilence && power < 1 / kSilence;  // NaN is not.
    const FrameLevel silent{fmaxf(mean_ * mean_, kSilence), 0};
    if (rule.is_robust) return is_sound ? hear_robustly(sqrtf(power), rule) : silent;
    weight_ *= rule.level_decay;
    trend_weight_ *= rule.trend_decay;
    if (!is_sound) return silent;
    mean_ += (sqrtf(power) - mean_) / ++weight_;
    return {mean_ * mean_, 1 / ++trend_weight_};
  }

 private:
  QUELL_HOST_DEVICE FrameLevel hear_robustly(float amplitude, const LevelRule& rule) {
    // A transient that opens the stream is known only by what follows it.
    if (heard_ == kProofFrames && mean_ > kLargestRise * amplitude) forget(kLargestRise * amplitude / mean_);
    const float proven = kLargestRise * fmaxf(mean_, recent_[kProofFrames - 1]);
    const float counted = heard_ < kProofFrames ? amplitude : fminf(amplitude, proven);
    remember(amplitude);

    weight_ = weight_ * rule.level_decay + 1;
    mean_ += (counted - mean_) / weight_;
    const float share = counted / amplitude;
    trend_weight_ += share * (1 - trend_weight_ * (1 - rule.trend_decay));
    const float level = fmaxf(mean_, amplitude * (1 / kHeadroom));
    return {level * level, share / trend_weight_};
  }

  QUELL_HOST_DEVICE void forget(float kept) {
    mean_ *= kept;
    weight_ *= kept;
    trend_weight_ *= kept;
  }

  // Shifted rather than indexed as a ring, so that a GPU keeps it in registers.
  QUELL_HOST_DEVICE void remember(float amplitude) {
    for (int age = kProofFrames - 1; age > 0; --age) recent_[age] = recent_[age - 1];
    recent_[0] = amplitude;
    if (heard_ <= kProofFrames) ++heard_;
  }

  float mean_ = 0;
  float weight_ = 0;
  float trend_weight_ = 0;
  int heard_ = 0;
  float recent_[kProofFrames] = {};
};

}  // namespace quell
