#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>

#include "base/host_device.h"

// A CPU's own exp and log are calls, which keep a loop over bins from being vectorised. These are as exact to a few
// units in the last place, and pass on NaN.

namespace quell {

#ifdef __CUDA_ARCH__

QUELL_HOST_DEVICE inline float exp_of(float x) { return expf(x); }
QUELL_HOST_DEVICE inline float log_of(float x) { return logf(x); }
QUELL_HOST_DEVICE inline float raised(float x, float exponent) { return powf(x, exponent); }

#else

/// It saturates beyond 87 either way.
QUELL_HOST_DEVICE inline float exp_of(float x) {
  x = x > 87 ? 87 : x;
  x = x < -87 ? -87 : x;
  // Adding this rounds to a whole number, which it leaves in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  const float rounded = x * std::numbers::log2e_v<float> + kRounder;
  // The first part of ln 2 is short enough for an exact product.
  constexpr float kHigh = 0x1.63p-1F, kLow = static_cast<float>(std::numbers::ln2 - kHigh);
  const float rest = x - (rounded - kRounder) * kHigh - (rounded - kRounder) * kLow;
  float series = 1.0F / 5040;
  for (const float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = series * rest + term;
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(rounded) + 127) << 23);
}

/// `x` is positive and not subnormal.
QUELL_HOST_DEVICE inline float log_of(float x) {
  constexpr auto kRootOfHalf = std::bit_cast<uint32_t>(1 / std::numbers::sqrt2_v<float>);
  const int32_t exponent = static_cast<int32_t>(std::bit_cast<uint32_t>(x) - kRootOfHalf) >> 23;
  const auto mantissa = std::bit_cast<float>(std::bit_cast<uint32_t>(x) - (static_cast<uint32_t>(exponent) << 23));
  const float ratio = (mantissa - 1) / (mantissa + 1);  // The logarithm is twice its inverse hyperbolic tangent.
  float series = 2.0F / 9;
  for (const float term : {2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F}) series = series * (ratio * ratio) + term;
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> + series * ratio + 0 * x;
}

QUELL_HOST_DEVICE inline float raised(float x, float exponent) { return exp_of(exponent * log_of(x)); }

#endif

}  // namespace quell
