#pragma once

#include <mutex>
#include <string>
#include <utility>

#include "base/reporter.h"

namespace quell {

/// A Reporter that keeps the warnings.
class WarningLog : public Reporter {
 public:
  void warn(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    text_.append(message).append("\n");
  }

  /// The warnings since the last call, one a line.
  std::string take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(text_, "");
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

}  // namespace quell
