#pragma once

#include <chrono>
#include <cstdio>
#include <mutex>
#include <string>

#include "base/reporter.h"

namespace quell {

/// Reports on standard error: progress is a bar with the time left on a terminal, and a line now and then elsewhere.
class Console : public Reporter {
 public:
  explicit Console(std::FILE* stream = stderr);
  ~Console() override;

  /// Hides notes and progress.
  void set_quiet(bool quiet) { quiet_ = quiet; }

  void note(std::string_view message) override;
  void warn(std::string_view message) override;
  void progress(std::string_view task, int64_t done, int64_t total, std::string_view detail) override;
  /// Says why the program ends.
  void fail(std::string_view message);

 private:
  using Clock = std::chrono::steady_clock;

  void print_line(std::string_view prefix, std::string_view message);
  void draw_bar(std::string bar);
  void write(std::string_view text);
  std::string time_left(int64_t total, Clock::time_point now) const;

  std::FILE* stream_;
  bool is_terminal_;
  bool quiet_ = false;
  std::mutex mutex_;
  std::string bar_;   // What the terminal's last line shows.
  std::string task_;  // Empty between tasks.
  int64_t first_done_ = 0, done_ = 0;
  Clock::time_point started_, last_shown_;
};

}  // namespace quell
