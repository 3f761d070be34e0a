#pragma once

#include <cmath>

#include "base/host_device.h"

namespace quell {

/// What the running level says of one frame.
struct alignas(8) FrameLevel {
  float power = 0;       ///< The level, as a mean power of a bin. Never zero.
  float trend_rate = 0;  ///< How far the frame moves each bin's running mean towards its own value, from 0 to 1.
};

/// The level of a stream, which the band network's features are relative to: the mean amplitude of about the last two
/// seconds of 16 ms frames. It is causal and proportional to the input. All zeros is the start of a stream.
///
/// Only its length tells a knock from the onset of speech. So a loud frame counts in full only if the frame a quarter
/// of a second before it was loud too. Digital silence does not count at all.
class RunningLevel {
 public:
  static constexpr int kProofFrames = 16;
  static constexpr float kLevelFrames = 125;
  static constexpr float kTrendFrames = 60;
  static constexpr float kLargestRise = 2;
  static constexpr float kHeadroom = 16;  ///< No frame stands higher over the level, which bounds the features.
  static constexpr float kSilence = 1e-24F;

  /// Takes the mean power of the next frame's bins.
  QUELL_HOST_DEVICE FrameLevel hear(float power) {
    const bool is_sound = power > kSilence && power < 1 / kSilence;  // NaN is not.
    if (!is_sound) return {fmaxf(mean_ * mean_, kSilence), 0};
    const float amplitude = sqrtf(power);
    // A knock that opens the stream can only be judged by what follows it.
    if (heard_ == kProofFrames && mean_ > kLargestRise * amplitude) forget(kLargestRise * amplitude / mean_);
    const float proven = kLargestRise * fmaxf(mean_, recent_[kProofFrames - 1]);
    const float counted = heard_ < kProofFrames ? amplitude : fminf(amplitude, proven);
    remember(amplitude);

    weight_ += 1 - weight_ * (1 / kLevelFrames);
    mean_ += (counted - mean_) / weight_;
    const float share = counted / amplitude;
    trend_weight_ += share * (1 - trend_weight_ * (1 / kTrendFrames));
    const float level = fmaxf(mean_, amplitude * (1 / kHeadroom));
    return {level * level, share / trend_weight_};
  }

 private:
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
