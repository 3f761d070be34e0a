#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
  using namespace quell;
  const std::vector<Subcommand> subcommands = {
      {"score", "Measure enhanced speech against clean references", make_score_command},
      {"mix", "Mix speech with noise into noisy and clean pairs", make_mix_command},
  };
  return static_cast<int>(run_program(subcommands, std::vector<std::string>(argv + 1, argv + argc)));
}
