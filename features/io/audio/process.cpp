#include "features/io/audio/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/read_file.h"
#include "features/io/unfinished_files.h"

namespace quell {

Process::Process(std::vector<std::string> arguments) {
  const auto fail = [&] { throw Error("cannot start {}: {}", arguments.front(), last_system_error()); };
  // A socket pair, unlike a pipe, can be written to without a SIGPIPE when the program has died.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail();
  channel_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  // Messages go to a file in memory, which never fills up and blocks the program.
  messages_ = Descriptor(memfd_create("messages", MFD_CLOEXEC));
  if (!messages_) fail();

  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, far_end.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, far_end.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages_.number(), STDERR_FILENO);
  const int error = posix_spawnp(&id_, pointers.front(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) throw MissingProgram("{} is not installed", arguments.front());
  errno = error;
  if (error != 0) fail();
  note_running_child(id_);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  finish();
}

bool Process::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(channel_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

Descriptor Process::output() const { return Descriptor(fcntl(channel_.number(), F_DUPFD_CLOEXEC, 0)); }

std::string Process::read_output() {
  std::string bytes;
  std::array<char, 4096> block;
  while (const ssize_t got = TEMP_FAILURE_RETRY(read(channel_.number(), block.data(), block.size()))) {
    if (got < 0) break;
    bytes.append(block.data(), got);
  }
  return bytes;
}

bool Process::finish() {
  shutdown(channel_.number(), SHUT_RDWR);
  int status = -1;
  if (id_ != 0) TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
  forget_running_child(id_);
  id_ = 0;
  return status == 0;
}

std::string Process::messages() const {
  std::string text(1 << 20, '\0');
  text.resize(std::max<ssize_t>(pread(messages_.number(), text.data(), text.size(), 0), 0));
  return text;
}

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

}  // namespace quell
