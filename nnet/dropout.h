#pragma once

#include <cstdint>

#include "base/random.h"
#include "nnet/activation.h"

namespace quell {

/// Zeroes values at random and scales the rest. The default changes nothing.
///
/// One call of Philox decides eight neighbouring values of a row, with 16 bits each. The decisions depend only on the
/// seed, the step, the layer and the value's place, so all devices and all ways to split the work agree.
struct Dropout {
  static constexpr int kGroup = 8;

  uint32_t threshold = 0;  ///< A value goes if its 16 bits are below this.
  float scale = 1;         ///< The factor on the values that stay.
  uint32_t layer = 0;
  uint64_t seed = 0;
  const int64_t* step = nullptr;  ///< On the device.
  int first_row = 0;              ///< Of this rank's rows, in the batch of all ranks.

  /// Drops the share `rate` and keeps the mean.
  static Dropout with_rate(float rate, uint64_t seed, uint32_t layer, const int64_t* step) {
    return {static_cast<uint32_t>(lroundf(rate * 65536)), 1 / (1 - rate), layer, seed, step};
  }

  QUELL_HOST_DEVICE bool is_on() const { return threshold != 0; }

  /// The counter for the group of values that starts at `col`.
  QUELL_HOST_DEVICE RandomBlock counter(int64_t at_step, int row, int col) const {
    const uint64_t place = static_cast<uint64_t>(first_row + row) << 32 | col / kGroup;
    return random_counter(RandomUse::dropout, layer, at_step, place);
  }

  QUELL_HOST_DEVICE void apply(RandomBlock bits, float* group) const {
    const uint32_t words[] = {bits.x, bits.y, bits.z, bits.w};
    for (int i = 0; i < kGroup; ++i) {
      const uint32_t draw = i % 2 == 0 ? words[i / 2] & 0xFFFF : words[i / 2] >> 16;
      group[i] = draw < threshold ? 0.0F : group[i] * scale;
    }
  }

  /// The derivative of an activation followed by this dropout, where the two gave `y`. No mask is stored: a zero
  /// was either dropped or, unless the layer is linear, has no slope anyway.
  QUELL_HOST_DEVICE float slope_after(Activation activation, float y) const {
    return is_on() && y == 0 ? 0.0F : scale * activation_slope(activation, y * (1 / scale));
  }
};

}  // namespace quell
