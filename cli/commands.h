#pragma once

#include <memory>

#include "cli/command.h"

namespace quell {

std::unique_ptr<Command> make_mix_command();
std::unique_ptr<Command> make_score_command();

}  // namespace quell
