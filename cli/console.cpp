#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/printable.h"
#include "base/text.h"

namespace quell {
namespace {

constexpr std::chrono::milliseconds kBarInterval(100), kLineInterval(10000);
constexpr int kBarWidth = 20;
constexpr std::string_view kEraseLine = "\r\x1b[K";

size_t terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console(std::FILE* stream) : stream_(stream), is_terminal_(isatty(fileno(stream)) != 0) {}

Console::~Console() {
  if (!bar_.empty()) write("\n");
}

void Console::note(std::string_view message) {
  if (!quiet_) print_line("", message);
}

void Console::warn(std::string_view message) { print_line("quell: warning: ", message); }

void Console::fail(std::string_view message) {
  {
    const std::lock_guard lock(mutex_);
    draw_bar("");
  }
  print_line("quell: error: ", message);
}

void Console::progress(std::string_view task, int64_t done, int64_t total, std::string_view detail) {
  if (quiet_ || total <= 0) return;
  const std::lock_guard lock(mutex_);
  const auto now = Clock::now();
  if (task != task_) {
    task_ = task;
    first_done_ = done_ = done;
    started_ = last_shown_ = now;
  }
  done_ = std::max(done_, done);  // Threads may report out of order.

  const std::string comma_detail = detail.empty() ? "" : fmt::format(", {}", printable(detail));
  if (done_ >= total) {
    draw_bar("");
    const std::chrono::duration<double> taken = now - started_;
    if (last_shown_ != started_)
      write(fmt::format("{}: {} in {}{}\n", task, total, clock_time(taken.count()), comma_detail));
    task_.clear();
    return;
  }
  if (now - last_shown_ < (is_terminal_ ? kBarInterval : kLineInterval)) return;
  last_shown_ = now;
  const std::string state = fmt::format("{}/{}{}{}", done_, total, time_left(total, now), comma_detail);
  if (is_terminal_) {
    draw_bar(fmt::format("{} [{:<{}}] {}", task, std::string(kBarWidth * done_ / total, '#'), kBarWidth, state));
  } else {
    write(fmt::format("{}: {}\n", task, state));
  }
}

std::string Console::time_left(int64_t total, Clock::time_point now) const {
  if (done_ == first_done_) return "";
  const std::chrono::duration<double> taken = now - started_;
  return fmt::format(", {} left", clock_time(taken.count() * (total - done_) / (done_ - first_done_)));
}

void Console::print_line(std::string_view prefix, std::string_view message) {
  const std::lock_guard lock(mutex_);
  write(fmt::format("{}{}{}\n{}", bar_.empty() ? "" : kEraseLine, prefix, printable(message), bar_));
}

void Console::draw_bar(std::string bar) {
  if (bar.empty() && bar_.empty()) return;
  bar_ = std::move(bar);
  bar_.resize(std::min(bar_.size(), terminal_width(stream_) - 1));  // A line that wraps cannot be erased.
  write(fmt::format("{}{}", kEraseLine, bar_));
}

void Console::write(std::string_view text) {
  // A job does not fail because nobody reads its messages.
  std::fwrite(text.data(), 1, text.size(), stream_);
  std::fflush(stream_);
}

}  // namespace quell
