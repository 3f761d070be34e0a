#include "base/thread_pool.h"

#ifdef __linux__
#include <sched.h>
#endif

#include <algorithm>
#include <stop_token>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace quell {

int available_cores() {
#ifdef __linux__
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
#else
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
#endif
}

ThreadPool::ThreadPool(int threads) {
  // Destroying a worker closes the pool. Unlike our destructor, that also happens if a later one cannot start.
  const auto work = [this](const std::stop_token& stop) {
    const std::stop_callback close(stop, [this] {
      const std::lock_guard lock(mutex_);
      closing_ = true;
      started_.notify_all();
    });
    serve();
  };
  try {
    for (int i = 1; i < threads; ++i) workers_.emplace_back(work);
  } catch (const std::system_error& error) {
    throw Error("cannot start {} threads: {}", threads, error.code().message());
  }
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::for_each(int64_t count, FunctionRef<void(int64_t)> task) {
  if (count <= 1 || workers_.empty()) {
    for (int64_t index = 0; index < count; ++index) task(index);
    return;
  }
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_ = 0;
  ++loop_;
  lock.unlock();
  started_.notify_all();
  take_tasks();

  lock.lock();
  finished_.wait(lock, [this] { return busy_workers_ == 0; });
  task_ = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  for (uint64_t served = 0;; served = loop_) {
    started_.wait(lock, [&] { return closing_ || (task_ != nullptr && loop_ != served); });
    if (closing_) return;
    ++busy_workers_;
    lock.unlock();
    take_tasks();
    lock.lock();
    if (--busy_workers_ == 0) finished_.notify_one();
  }
}

void ThreadPool::take_tasks() {
  for (int64_t index = next_++; index < count_; index = next_++) {
    try {
      (*task_)(index);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      next_ = count_;
      if (!failure_ || index < failed_index_) {
        failure_ = std::current_exception();
        failed_index_ = index;
      }
    }
  }
}

}  // namespace quell
