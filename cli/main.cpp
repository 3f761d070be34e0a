#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
  using namespace quell;
  const std::vector<Subcommand> subcommands = {
      {"enhance", "Remove noise from a recording or a folder of them", make_enhance_command},
      {"train", "Train a model", make_train_command},
      {"score", "Measure enhanced speech against clean references", make_score_command},
      {"mix", "Mix speech with noise into noisy and clean pairs", make_mix_command},
      {"features", "Turn recordings into spectra, and convert feature files", make_features_command},
      {"info", "Describe a model, or this machine", make_info_command},
      {"bench", "Measure the speed of training", make_bench_command},
  };
  return static_cast<int>(run_program(subcommands, std::vector<std::string>(argv + 1, argv + argc)));
}
