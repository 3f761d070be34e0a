#include "trainer/run/run_monitor.h"

#include <fmt/core.h>

#include "io/output_file.h"

namespace quell {

RunMonitor::RunMonitor(std::filesystem::path folder, int64_t step, Setup setup)
    : folder_(std::move(folder)),
      meter_(std::move(setup.model), std::move(setup.recordings), setup.threads),
      log_(folder_ / kLogName, step),
      events_(folder_ / kEventsName, step),
      page_(std::move(setup.page)) {}

void RunMonitor::log(LogEntry entry, std::shared_ptr<const Weights> best) {
  wait();
  pending_ = std::async(std::launch::async, [this, entry = std::move(entry), best = std::move(best)] {
    const SpeechScores scores = entry.validation ? meter_.measure(entry.validated_weights) : SpeechScores();
    log_.append(entry, scores);
    add_events(entry, scores);
    constexpr double kReportSeconds = 20;
    const bool is_due = !since_report_ || since_report_->seconds() >= kReportSeconds || (best && !heard_);
    if (is_due || entry.step == page_.total_steps) write_report(best);
  });
}

void RunMonitor::sync() {
  wait();
  log_.sync();
}

void RunMonitor::report(const std::shared_ptr<const Weights>& best) {
  wait();
  write_report(best);
}

void RunMonitor::wait() {
  if (pending_.valid()) pending_.get();
}

void RunMonitor::add_events(const LogEntry& entry, const SpeechScores& scores) {
  const int64_t step = entry.step;
  if (step > 0) {
    events_.add_scalar(step, "train/loss", entry.loss);
    events_.add_scalar(step, "train/learning_rate", entry.learning_rate);
    events_.add_scalar(step, "train/frames_per_s", entry.frames_per_second);
  }
  if (!entry.validation) return;
  events_.add_scalar(step, "valid/loss", entry.validation->loss);
  if (scores.stoi) events_.add_scalar(step, "valid/stoi", *scores.stoi);
  if (scores.si_sdr) events_.add_scalar(step, "valid/si_sdr", *scores.si_sdr);

  // Ever more rarely, so that a long run's file stays small.
  if (last_audio_step_ && step < 2 * *last_audio_step_ && step < page_.total_steps) return;
  for (int number = 1; const auto& [name, versions] : meter_.examples(entry.validated_weights)) {
    for (const auto& [version, audio] : versions) {
      if (version == "enhanced" || !last_audio_step_)
        events_.add_audio(step, fmt::format("example_{}/{}", number, version), audio);
    }
    ++number;
  }
  last_audio_step_ = step;
}

void RunMonitor::write_report(const std::shared_ptr<const Weights>& best) {
  if (std::exchange(heard_, best) != best) page_.examples = meter_.examples(*best);
  write_file(folder_ / kReportName, training_page(folder_ / kLogName, page_));
  since_report_.emplace();
}

}  // namespace quell
