#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace quell {

inline constexpr std::string_view kProgramSummary =
    "Quell trains neural networks to remove noise from speech, and enhances recordings with them.";

struct Subcommand {
  std::string_view name, summary;
  std::unique_ptr<Command> (*make)();
};

/// A subcommand with all its settings: its own, and those that every one has.
struct Call {
  explicit Call(const Subcommand& subcommand);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  std::unique_ptr<Command> command;
  Settings settings;
  std::filesystem::path config;
  int threads;
  bool quiet = false;
};

/// Runs the subcommand that the first argument names. Any failure becomes one line on standard error and a status.
ExitStatus run_program(std::span<const Subcommand> subcommands, std::span<const std::string> arguments);

}  // namespace quell
