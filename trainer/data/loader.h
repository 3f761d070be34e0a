#pragma once

#include <future>
#include <mutex>
#include <set>
#include <string>

#include "base/reporter.h"
#include "base/thread_pool.h"
#include "nnet/device.h"

namespace quell {

/// Fills a device's memory while it trains. It has threads and a back end of its own, and so on a GPU its own stream
/// and pinned buffers.
class Loader final : private Reporter {
 public:
  Loader(const Device& device, int threads, Reporter& reporter)
      : backend_(device.open_backend(1)), threads_(threads), reporter_(reporter) {}

  /// Calls `job` with the back end and the threads, on another thread and one job at a time. When the result is ready,
  /// all that it copied is on the device.
  template <class Job>
  auto start(Job job) {
    return std::async(std::launch::async, [this, job = std::move(job)] {
      const std::scoped_lock lock(working_);
      auto result = job(*backend_, threads_);
      backend_->wait();
      return result;
    });
  }

  /// For files that are read again and again: gives each warning once, and nothing else.
  Reporter& warnings() { return *this; }

 private:
  void warn(std::string_view message) override {
    const std::scoped_lock lock(warning_);
    if (warned_.emplace(message).second) reporter_.warn(message);
  }

  std::mutex working_, warning_;
  std::unique_ptr<Backend> backend_;
  ThreadPool threads_;
  Reporter& reporter_;
  std::set<std::string> warned_;
};

}  // namespace quell
