#pragma once

#include "trainer/run/growing_file.h"
#include "trainer/run/speech_meter.h"
#include "trainer/training_loop.h"

namespace quell {

/// log.jsonl, which grows by a whole line at a time.
class RunLog {
 public:
  /// Goes on after `step`. Any later lines are dropped, since their steps will be taken again.
  RunLog(std::filesystem::path path, int64_t step);

  void append(const LogEntry& entry, const SpeechScores& scores);
  void sync() { file_.sync(); }

 private:
  GrowingFile file_;
};

}  // namespace quell
