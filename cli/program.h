#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace quell {

struct Subcommand {
  std::string_view name, summary;
  std::unique_ptr<Command> (*make)();
};

/// Runs the subcommand that the first argument names. Any failure becomes one line on standard error and a status.
ExitStatus run_program(std::span<const Subcommand> subcommands, std::span<const std::string> arguments);

}  // namespace quell
