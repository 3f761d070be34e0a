#pragma once

#include <cmath>
#include <cstdint>

#include "base/host_device.h"

namespace quell {

/// The learning rate over a run: a warm-up, a decay by epochs and a final fall to zero, each of which may be off.
struct Schedule {
  float peak_rate = 1e-3F;
  int64_t warmup_steps = 0;
  int64_t steps_per_epoch = 1;
  int hold_epochs = 0;  ///< Epochs at the peak before the decay starts.
  float decay = 1;      ///< The factor from each later epoch to the next.
  int64_t total_steps = 1;
  float cooldown = 0;  ///< The share of the run, at its end, over which the rate falls in a line to zero.

  /// `step` counts from 0.
  QUELL_HOST_DEVICE float rate_at(int64_t step) const {
    const auto done = static_cast<double>(step);
    double factor = step < warmup_steps ? (done + 1) / static_cast<double>(warmup_steps) : 1;
    if (cooldown > 0) factor = fmin(factor, (1 - done / static_cast<double>(total_steps)) / cooldown);
    const int64_t decayed_epochs = step / steps_per_epoch + 1 - hold_epochs;
    if (decay != 1 && decayed_epochs > 0) factor *= pow(double{decay}, static_cast<double>(decayed_epochs));
    return static_cast<float>(peak_rate * factor);
  }
};

}  // namespace quell
