#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/function_ref.h"

namespace quell {

/// The cores that this process may use, which a job scheduler may have narrowed.
int available_cores();

/// Spreads a loop over a fixed set of threads, the caller among them. One loop runs at a time.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `task` with 0 to `count` - 1 and waits. After an exception no more calls start, and the one with the
  /// lowest index is rethrown, so that a failure reads the same at any thread count.
  void for_each(int64_t count, FunctionRef<void(int64_t)> task);

 private:
  void serve();
  void take_tasks();

  std::mutex mutex_;
  std::condition_variable started_, finished_;
  const FunctionRef<void(int64_t)>* task_ = nullptr;
  int64_t count_ = 0;
  std::atomic<int64_t> next_ = 0;
  uint64_t loop_ = 0;
  int busy_workers_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  int64_t failed_index_ = 0;
  std::vector<std::jthread> workers_;  // Last, so that they are joined before the rest goes.
};

}  // namespace quell
