#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "base/settings.h"

namespace quell {

/// Stores the flags and positional words that follow a subcommand's name. Throws a UsageError for a wrong call.
void parse_command_line(std::span<const std::string> arguments, Settings& settings);

/// Lets every option be given as a word KEY=VALUE too.
void declare_assignments(Settings& settings);

/// Stores the keys of an INI file, except those that the command line gave. Errors name the file and the line.
void parse_config(const std::filesystem::path& path, Settings& settings);

/// Throws a UsageError that names the required settings that were not given.
void check_required(const Settings& settings);

}  // namespace quell
