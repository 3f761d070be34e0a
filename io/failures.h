#pragma once

#include <atomic>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/reporter.h"
#include "base/text.h"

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

  void throw_if_any() const {
    if (count_ > 0) throw Error("{} could not be read; the rest are done", counted(count_, "input"));
  }

 private:
  Reporter& reporter_;
  std::atomic<int64_t> count_ = 0;
};

}  // namespace quell
