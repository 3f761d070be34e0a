#include "cli/stop_signals.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <string_view>
#include <tuple>

namespace quell {
namespace {

using Clock = std::chrono::steady_clock;

// A handler can reach nothing but globals.
std::atomic<bool> is_asked = false;
std::atomic<Clock::time_point> first_interrupt;
struct sigaction earlier_interrupt_action{};

void answer_interrupt() {
  // Launchers such as `timeout` pass one signal on twice.
  constexpr std::chrono::seconds kLongestEcho(1);
  constexpr std::string_view kAnswer = "\nStopping after the next step. Interrupt again to quit without saving.\n";
  const Clock::time_point now = Clock::now();
  if (Clock::time_point first; first_interrupt.compare_exchange_strong(first, now)) {
    std::ignore = write(STDERR_FILENO, kAnswer.data(), kAnswer.size());
  } else if (now - first >= kLongestEcho) {
    sigaction(SIGINT, &earlier_interrupt_action, nullptr);
    std::raise(SIGINT);
  }
}

void note_signal(int number) {
  const int error = errno;
  is_asked = true;
  if (number == SIGINT) answer_interrupt();
  errno = error;
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &earlier_interrupt_action);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGUSR1, &action, nullptr);
}

bool was_asked_to_stop() { return is_asked; }

}  // namespace quell
