#pragma once

#include <cstdint>

#include "base/random.h"

namespace quell {

/// Turns probabilities into states of 0 or 1.
///
/// One call of Philox decides four neighbouring units of a row. The states depend only on the seed, the step, the
/// layer and the unit's place, so all devices agree.
struct UnitSampler {
  static constexpr int kGroup = 4;

  uint64_t seed = 0;
  uint32_t layer = 0;
  const int64_t* step = nullptr;  ///< On the device.
  int first_row = 0;              ///< Of this rank's rows, in the batch of all ranks.

  /// The counter for the group of units that starts at `col`.
  QUELL_HOST_DEVICE RandomBlock counter(int row, int col) const {
    const uint64_t place = static_cast<uint64_t>(first_row + row) << 32 | col / kGroup;
    return random_counter(RandomUse::unit_states, layer, *step, place);
  }

  /// A probability of zero, as in padding, always gives zero.
  QUELL_HOST_DEVICE static void sample(RandomBlock bits, const float* probabilities, float* states) {
    const uint32_t words[] = {bits.x, bits.y, bits.z, bits.w};
    for (int i = 0; i < kGroup; ++i) {
      states[i] = static_cast<float>(words[i] >> 8) * 0x1p-24F < probabilities[i] ? 1.0F : 0.0F;
    }
  }
};

}  // namespace quell
