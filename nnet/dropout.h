#pragma once

#include <cstdint>

#include "base/random.h"
#include "nnet/activation.h"

namespace quell {

/// What dropout's decisions follow in a training step. Without a `step`, nothing is dropped.
struct DropoutSeed {
  uint64_t seed = 0;
  const int64_t* step = nullptr;  ///< On the device.
  int first_row = 0;              ///< Of this rank's rows, in the batch of all ranks.
};

/// Zeroes values at random and scales the rest. The default changes nothing.
///
/// One call of Philox decides eight neighbouring values of a row, with 16 bits each. The decisions depend only on the
/// seed, the step, the stream and the value's place, so all devices and all ways to split the work agree.
struct Dropout {
  static constexpr int kGroup = 8;

  uint32_t threshold = 0;  ///< A value goes if its 16 bits are below this.
  float scale = 1;         ///< The factor on the values that stay.
  uint32_t stream = 0;
  uint64_t seed = 0;
  const int64_t* step = nullptr;
  int first_row = 0;

  /// `stream` tells it from the network's other dropouts; 0 is that of the input.
  static Dropout of(float probability, uint32_t stream, bool keeps_mean = true) {
    return {static_cast<uint32_t>(lroundf(probability * 65536)), keeps_mean ? 1 / (1 - probability) : 1, stream};
  }

  Dropout seeded(const DropoutSeed& by) const {
    return by.step == nullptr ? Dropout() : Dropout{threshold, scale, stream, by.seed, by.step, by.first_row};
  }

  QUELL_HOST_DEVICE bool is_on() const { return threshold != 0; }

  /// The counter for the group of values that starts at `col`.
  QUELL_HOST_DEVICE RandomBlock counter(int64_t at_step, int row, int col) const {
    const uint64_t place = static_cast<uint64_t>(first_row + row) << 32 | col / kGroup;
    return random_counter(RandomUse::dropout, stream, at_step, place);
  }

  QUELL_HOST_DEVICE void apply(RandomBlock bits, float* group) const {
    const uint32_t words[] = {bits.x, bits.y, bits.z, bits.w};
    for (int i = 0; i < kGroup; ++i) {
      const uint32_t draw = i % 2 == 0 ? words[i / 2] & 0xFFFF : words[i / 2] >> 16;
      group[i] = draw < threshold ? 0.0F : group[i] * scale;
    }
  }

  /// The derivative of an activation followed by this dropout, where the two gave `y`. No mask is stored: a zero
  /// was either dropped or, unless the layer is linear, has no gradient anyway.
  QUELL_HOST_DEVICE float derivative_after(Activation activation, float y) const {
    return is_on() && y == 0 ? 0.0F : scale * activation_derivative(activation, y * (1 / scale));
  }
};

}  // namespace quell
