#pragma once

#include "trainer/learner.h"

namespace quell {

/// The source of a run's examples. It alone decides which come when.
class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual int64_t steps_per_epoch() const = 0;
  /// Does the host's part of a step, if there is one, such as sending the order of a new epoch. The steps may
  /// come in any order, but a step is filled before the one after it is prepared.
  virtual void prepare(int64_t step) = 0;
  /// Fills a batch with the examples of the step `*step`, a counter on the device. This is recorded once and replayed.
  /// The target may be filled aside.
  virtual void fill(const Batch& batch, const int64_t* step) = 0;
};

}  // namespace quell
