#pragma once

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

namespace quell {

struct RunResult {
  int status = 0;  ///< The exit status, or 128 plus the signal that ended it.
  std::string out, err;
};

/// Shows all of a run when an assertion about it fails.
std::ostream& operator<<(std::ostream& stream, const RunResult& result);

/// Runs a program from PATH without a shell, with `input` as its standard input, and waits for it.
RunResult run_process(const std::vector<std::string>& words, const std::filesystem::path& input = "/dev/null");

/// The `quell` that lies beside the test binary.
std::filesystem::path quell_path();

/// The words that start `ranks` of a program on this machine, whatever its cores and whoever the user.
std::vector<std::string> mpirun(int ranks);

RunResult run_quell(std::vector<std::string> arguments, const std::filesystem::path& input = "/dev/null");

}  // namespace quell
