#pragma once

#include <memory>

#include "cli/command.h"

namespace quell {

std::unique_ptr<Command> make_bench_command();
std::unique_ptr<Command> make_bptrain_command();
std::unique_ptr<Command> make_enhance_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_import_command();
std::unique_ptr<Command> make_info_command();
std::unique_ptr<Command> make_mix_command();
std::unique_ptr<Command> make_features_command();
std::unique_ptr<Command> make_score_command();
std::unique_ptr<Command> make_train_command();

}  // namespace quell
