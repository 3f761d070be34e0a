#pragma once

#include "cli/program.h"

// Made from the subcommands' own settings when Quell is built, so that they cannot fall behind.

namespace quell {

/// quell(1), in roff.
std::string manual_page(std::span<const Subcommand> subcommands);

std::string bash_completion(std::span<const Subcommand> subcommands);

}  // namespace quell
