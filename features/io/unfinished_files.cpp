#include "features/io/unfinished_files.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/wait.h>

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
  std::set<pid_t> children;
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
  const std::lock_guard no_more(files.creating);
  const std::lock_guard lock(files.listing);
  for (const pid_t child : files.children) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  for (const std::string& path : files.paths) unlink(path.c_str());
  std::signal(files.signal_number, SIG_DFL);
  std::raise(files.signal_number);
  _exit(128 + files.signal_number);  // The first process of a container outlives its own signals.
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

void note_running_child(pid_t child) {
  const std::lock_guard lock(registry().listing);
  registry().children.insert(child);
}

void forget_running_child(pid_t child) {
  const std::lock_guard lock(registry().listing);
  registry().children.erase(child);
}

}  // namespace quell
