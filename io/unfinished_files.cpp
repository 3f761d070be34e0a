#include "io/unfinished_files.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>

namespace quell {
namespace {

struct Registry {
  Registry() { sem_init(&signalled, 0, 0); }

  std::shared_mutex creating;  // Shared by all who are making a file that is not listed yet.
  std::mutex listing;
  std::set<std::string> paths;
  std::atomic<bool> saves_recording = false;
  int stop = eventfd(0, EFD_CLOEXEC);
  sem_t signalled{};
  std::atomic<int> signal_number = 0;
};

/// Never destroyed, since a signal may come while the program exits.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

/// A handler may not lock, so it only wakes a thread that can.
void note_signal(int number) {
  registry().signal_number = number;
  sem_post(&registry().signalled);
}

void clean_up_after_signal(Registry& files) {
  TEMP_FAILURE_RETRY(sem_wait(&files.signalled));
  if (files.saves_recording) {
    eventfd_write(files.stop, 1);
    std::this_thread::sleep_for(std::chrono::seconds(1));  // Launchers such as `timeout` pass one signal on twice.
    while (sem_trywait(&files.signalled) == 0) continue;
    TEMP_FAILURE_RETRY(sem_wait(&files.signalled));
  }
  pass_signal_on();
}

}  // namespace

void remove_unfinished_files_on_signal() {
  std::thread(clean_up_after_signal, std::ref(registry())).detach();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

Descriptor create_unfinished_file(const std::filesystem::path& path) {
  const std::shared_lock creating(registry().creating);
  Descriptor descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (descriptor) {
    const std::lock_guard lock(registry().listing);
    registry().paths.insert(path);
  }
  return descriptor;
}

void forget_unfinished_file(const std::filesystem::path& path) {
  const std::lock_guard lock(registry().listing);
  registry().paths.erase(path);
}

void save_recording_on_signal() { registry().saves_recording = true; }

int stop_descriptor() { return registry().stop; }

void pass_signal_on() {
  Registry& files = registry();
  const int number = files.signal_number;
  if (number == 0) return;
  const std::lock_guard no_more(files.creating);
  const std::lock_guard lock(files.listing);
  for (const std::string& path : files.paths) unlink(path.c_str());
  std::signal(number, SIG_DFL);
  std::raise(number);
  _exit(128 + number);  // The first process of a container outlives its own signals.
}

}  // namespace quell
