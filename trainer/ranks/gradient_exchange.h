#pragma once

#include <span>

namespace quell {

class Ranks;

/// Replaces gradients with their mean over the ranks. All ranks make the same calls in the same order.
class GradientExchange {
 public:
  virtual ~GradientExchange() = default;

  /// Follows the back end's operations so far, and overlaps later ones. `values` are in the device's memory.
  virtual void start(std::span<float> values) = 0;
  /// Later operations see the means of all that were started.
  virtual void finish() = 0;
  /// Whether both may be part of a recorded step.
  virtual bool can_be_recorded() const = 0;
};

}  // namespace quell
