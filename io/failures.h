#pragma once

#include <atomic>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/reporter.h"

namespace quell {

/// The files and folders that a command cannot use. Each is named at once, the rest are done, and the command then
/// fails. Any thread may add one.
class Failures {
 public:
  explicit Failures(Reporter& reporter) : reporter_(reporter) {}

  int64_t count() const { return count_; }

  void add(std::string_view message) {
    reporter_.warn(message);
    ++count_;
  }

  /// False if `work` threw a FileError.
  bool attempt(FunctionRef<void()> work) try {
    work();
    return true;
  } catch (const FileError& error) {
    add(error.what());
    return false;
  }

 private:
  Reporter& reporter_;
  std::atomic<int64_t> count_ = 0;
};

}  // namespace quell
