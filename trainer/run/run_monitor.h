#pragma once

#include <future>
#include <memory>

#include "base/stopwatch.h"
#include "score/training_page.h"
#include "trainer/run/event_file.h"
#include "trainer/run/run_log.h"

namespace quell {

/// What a person follows a run by: its log, its TensorBoard events and its report. They are measured and written on
/// another thread, one entry at a time, so that a GPU trains on meanwhile.
class RunMonitor {
 public:
  static constexpr const char* kLogName = "log.jsonl";
  static constexpr const char* kEventsName = "events.out.tfevents.quell";
  static constexpr const char* kReportName = "report.html";

  struct Setup {
    ModelConfig model;
    std::vector<PairSamples> recordings;
    int threads = 1;
    TrainingPage page;
  };

  /// Goes on after `step`, or starts anew if that is negative.
  RunMonitor(std::filesystem::path folder, int64_t step, Setup setup);

  // Each of these first waits for the last entry, and throws any Error that it met. `best` may be null.

  void log(LogEntry entry, std::shared_ptr<const Weights> best);
  /// Waits until the log is on the disk.
  void sync();
  /// For a run that stops before its last step.
  void report(const std::shared_ptr<const Weights>& best);

 private:
  void wait();
  void add_events(const LogEntry& entry, const SpeechScores& scores);
  void write_report(const std::shared_ptr<const Weights>& best);

  std::filesystem::path folder_;
  SpeechMeter meter_;
  RunLog log_;
  EventFile events_;
  std::optional<int64_t> last_audio_step_;
  TrainingPage page_;
  std::shared_ptr<const Weights> heard_;  ///< Those of the page's examples.
  std::optional<Stopwatch> since_report_;
  std::future<void> pending_;  // Last, since its thread uses the rest.
};

}  // namespace quell
