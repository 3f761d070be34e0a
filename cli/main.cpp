#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/program.h"
#include "io/unfinished_files.h"

int main(int argc, char** argv) {
  using namespace quell;
  const std::vector<Subcommand> subcommands = {
      {"enhance", "Remove noise from a recording or a folder of them", make_enhance_command},
      {"train", "Train a model", make_train_command},
      {"score", "Measure enhanced speech against clean references", make_score_command},
      {"mix", "Mix speech with noise into noisy and clean pairs", make_mix_command},
      {"features", "Turn recordings into spectra, and convert feature files", make_features_command},
      {"bptrain", "Train for one epoch as BPtrain does", make_bptrain_command},
      {"import", "Make a model of BPtrain's weights", make_import_command},
      {"export", "Write a model in another program's format", make_export_command},
      {"info", "Describe a model, or this machine", make_info_command},
      {"bench", "Measure the speed of training or enhancing", make_bench_command},
  };
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (std::filesystem::path(argv[0]).filename() == "BPtrain") arguments.insert(arguments.begin(), "bptrain");
  remove_unfinished_files_on_signal();
  const ExitStatus status = run_program(subcommands, arguments);
  pass_signal_on();
  return static_cast<int>(status);
}
