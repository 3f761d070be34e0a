#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

#include "base/function_ref.h"

namespace quell {

/// Lets threads carry successive parts of a stream through the same steps at once. Each step gets the parts in order.
class Turns {
 public:
  explicit Turns(size_t steps) : reached_(steps) {}

  /// Runs `work` once `step` has had all of the stream before `first`.
  void take(size_t step, int64_t first, int64_t count, FunctionRef<void()> work);

 private:
  std::mutex mutex_;
  std::condition_variable moved_;
  std::vector<int64_t> reached_;
};

/// One part's place among the others. Without `turns`, it has the stream to itself.
struct Turn {
  Turns* turns = nullptr;
  int64_t first = 0, count = 0;

  void take(size_t step, FunctionRef<void()> work) const {
    turns == nullptr ? work() : turns->take(step, first, count, work);
  }
};

}  // namespace quell
