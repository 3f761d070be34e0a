#include "tests/support/run_quell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "base/error.h"
#include "base/read_file.h"
#include "tests/support/scratch_folder.h"

namespace quell {

std::ostream& operator<<(std::ostream& stream, const RunResult& result) {
  return stream << "status " << result.status << "\nstdout: " << result.out << "\nstderr: " << result.err;
}

RunResult run_process(const std::vector<std::string>& words, const std::filesystem::path& input) {
  const ScratchFolder folder;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (folder / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (folder / "err").c_str(), O_WRONLY | O_CREAT, 0600);

  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const auto& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw FileError(words[0], "cannot be run: {}", std::generic_category().message(error));

  int status = 0;
  waitpid(child, &status, 0);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_file(folder / "out"),
          .err = read_file(folder / "err")};
}

std::filesystem::path quell_path() { return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "quell"; }

std::vector<std::string> mpirun(int ranks) {
  return {"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", std::to_string(ranks)};
}

RunResult run_quell(std::vector<std::string> arguments, const std::filesystem::path& input) {
  arguments.insert(arguments.begin(), quell_path());
  return run_process(arguments, input);
}

}  // namespace quell
