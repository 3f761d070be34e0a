#include "base/turns.h"

#include <memory>

namespace quell {

void Turns::take(size_t step, int64_t first, int64_t count, FunctionRef<void()> work) {
  {
    std::unique_lock lock(mutex_);
    moved_.wait(lock, [&] { return reached_[step] == first; });
  }
  // Also after an exception, or the next part would wait for ever.
  const auto pass_on = [&](int64_t* reached) {
    const std::lock_guard lock(mutex_);
    *reached += count;
    moved_.notify_all();
  };
  const std::unique_ptr<int64_t, decltype(pass_on)> at_exit(&reached_[step], pass_on);
  work();
}

}  // namespace quell
