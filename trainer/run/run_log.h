#pragma once

#include <filesystem>

#include "io/descriptor.h"
#include "trainer/training_loop.h"

namespace quell {

/// log.jsonl. Unlike other outputs it grows in place, a whole line at a time, so that it can be followed.
class RunLog {
 public:
  /// Goes on after `step`. Any later lines are dropped, since their steps will be taken again.
  RunLog(std::filesystem::path path, int64_t step);

  void append(const LogEntry& entry);
  /// Waits until the lines are on the disk.
  void sync();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace quell
