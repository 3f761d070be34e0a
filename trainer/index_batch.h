#pragma once

#include "base/host_device.h"

namespace quell {

/// A few of a loop's indices, for one member of a team. A job reads at all of them before it writes at any, since a GPU
/// is quick only with many reads under way.
struct IndexBatch {
  static constexpr int kSize = 5;  // A warp then takes the 769 bins of a frame in five turns, with few places idle.

  int first = 0, step = 1, end = 0;

  QUELL_HOST_DEVICE bool has(int k) const { return first + k * step < end; }
  /// The loop's last index stands in for those that it has not.
  QUELL_HOST_DEVICE int operator[](int k) const { return has(k) ? first + k * step : end - 1; }
};

}  // namespace quell
