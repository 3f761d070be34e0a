#pragma once

#include <cmath>

#include "features/bin_formulas.h"
#include "features/exp_and_log.h"
#include "features/running_level.h"

// What the band network sees and predicts, defined for one frequency bin, or for one point that stands for a few.

namespace quell {

/// A complex value that any device can compute with.
struct alignas(8) Bin {
  float real = 0, imag = 0;

  QUELL_HOST_DEVICE float power() const { return power_of(real, imag); }
  QUELL_HOST_DEVICE Bin conjugate() const { return {real, -imag}; }
  QUELL_HOST_DEVICE Bin operator+(Bin other) const { return {real + other.real, imag + other.imag}; }
  QUELL_HOST_DEVICE Bin operator-(Bin other) const { return {real - other.real, imag - other.imag}; }
  QUELL_HOST_DEVICE Bin operator*(float factor) const { return {real * factor, imag * factor}; }
  QUELL_HOST_DEVICE Bin operator*(Bin other) const {
    return {real * other.real - imag * other.imag, real * other.imag + imag * other.real};
  }
};

QUELL_HOST_DEVICE inline float dot(Bin a, Bin b) { return a.real * b.real + a.imag * b.imag; }

/// A bin with its phase kept and its magnitude raised to 0.3, which is close to how loudness grows.
struct CompressedBin {
  static constexpr float kExponent = 0.3F;
  static constexpr float kLeastPower = 1e-8F;

  QUELL_HOST_DEVICE explicit CompressedBin(Bin bin, float floor = 0)
      : power(bin.power() + kLeastPower + floor), factor(raised(power, (kExponent - 1) / 2)), value(bin * factor) {}

  QUELL_HOST_DEVICE float magnitude() const { return factor * sqrtf(power); }

  float power;   ///< Before the compression.
  float factor;  ///< By which the bin was multiplied.
  Bin value;
};

/// 70 dB under the level.
inline constexpr float kFloorUnderLevel = 1e-7F;

QUELL_HOST_DEVICE inline float floored_log_power(float power, FrameLevel level) {
  return log_of((level.is_silent() ? 0 : power) + kFloorUnderLevel * level.power);
}

/// A point's running mean log power, after one more frame.
QUELL_HOST_DEVICE inline float next_trend(float trend, float log_power, FrameLevel level) {
  return trend + level.trend_rate * (log_power - trend);
}

inline constexpr int kFeaturePlanes = 4;
// These bring the first two planes into the range of the others.
inline constexpr float kLevelPlaneOffset = 4;
inline constexpr float kLevelPlaneScale = 0.25F;
inline constexpr float kTrendPlaneScale = 1.0F / 3;

/// The log power against the level and against the point's own trend, then the compressed real and imaginary parts.
struct PointFeatures {
  float planes[kFeaturePlanes];
};

/// A frame's level, in the forms that the features of all its points use.
struct FrameScale {
  QUELL_HOST_DEVICE explicit FrameScale(FrameLevel level)
      : is_silent(level.is_silent()), log_power(log_of(level.power)), inverse_amplitude(1 / sqrtf(level.power)) {}

  bool is_silent;
  float log_power, inverse_amplitude;
};

QUELL_HOST_DEVICE inline PointFeatures features_of(float log_power, float trend, FrameScale scale) {
  return {{(log_power - scale.log_power + kLevelPlaneOffset) * kLevelPlaneScale,
           scale.is_silent ? 0 : (log_power - trend) * kTrendPlaneScale, 0, 0}};
}

/// For a point that is one bin.
QUELL_HOST_DEVICE inline void add_phase(Bin bin, int index, FrameScale scale, PointFeatures& features) {
  if (scale.is_silent) return;
  // The sign moves the origin of the phase to the middle of the frame, so that a tone's bins agree.
  const Bin compressed =
      CompressedBin(bin * (index % 2 == 0 ? scale.inverse_amplitude : -scale.inverse_amplitude)).value;
  features.planes[2] = compressed.real;
  features.planes[3] = compressed.imag;
}

/// The factor on a noisy bin that two outputs of the network stand for.
struct ComplexMask {
  QUELL_HOST_DEVICE explicit ComplexMask(float gain_output) : gain(1 / (1 + exp_of(-gain_output))) {}
  QUELL_HOST_DEVICE ComplexMask(float gain_output, float turn_output) : ComplexMask(gain_output) {
    turn = 1 - 2 / (1 + exp_of(2 * turn_output));
  }

  QUELL_HOST_DEVICE Bin factor() const { return {gain, gain * turn}; }

  float gain;      ///< A sigmoid.
  float turn = 0;  ///< A hyperbolic tangent: that of the angle by which the phase turns.
};

}  // namespace quell
