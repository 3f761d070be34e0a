#include "cli/program.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <new>
#include <vector>

#include "base/error.h"
#include "base/read_file.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "base/version.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/options.h"

namespace quell {
namespace {

std::string overview(std::span<const Subcommand> subcommands) {
  std::string text = fmt::format("{}\n\nUsage: quell COMMAND [options]\n\nCommands:\n", kProgramSummary);
  for (const auto& subcommand : subcommands) text += fmt::format("  {:<10}{}\n", subcommand.name, subcommand.summary);
  return text + "\n'quell COMMAND --help' lists a command's options; 'quell --version' gives the release.\n";
}

const Subcommand& find_subcommand(std::span<const Subcommand> subcommands, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& subcommand : subcommands) {
    if (subcommand.name == name) return subcommand;
    names.emplace_back(subcommand.name);
  }
  if (const auto near = nearest_word(name, names))
    throw UsageError("unknown command '{}'; did you mean {}?", name, *near);
  throw UsageError("unknown command '{}'; see 'quell --help'", name);
}

bool has_word(std::span<const std::string> arguments, std::string_view word) {
  const auto end = std::ranges::find(arguments, "--");
  return std::find(arguments.begin(), end, word) != end;
}

bool asks_for_help(std::span<const std::string> arguments) {
  return has_word(arguments, "--help") || has_word(arguments, "-h");
}

ExitStatus print(std::string_view text) {
  fmt::print("{}", text);
  return ExitStatus::success;
}

ExitStatus run_subcommand(const Subcommand& subcommand, std::span<const std::string> arguments, Console& console) {
  Call call(subcommand);
  if (asks_for_help(arguments))
    return print(help_text(subcommand.name, subcommand.summary, call.command->details(), call.settings));
  parse_command_line(arguments, call.settings);
  if (!call.config.empty()) parse_config(call.config, call.settings);
  check_required(call.settings);
  console.set_quiet(call.quiet);
  // These would end the job on the spot; ignored, they make a write fail with a cause.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  return call.command->run({.reporter = console, .threads = call.threads, .settings = call.settings});
}

ExitStatus dispatch(std::span<const Subcommand> subcommands, std::span<const std::string> arguments, Console& console) {
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview(subcommands));
    return ExitStatus::wrong_call;
  }
  if (has_word(arguments, "--version")) return print(fmt::format("quell {}\n", version()));
  if (arguments[0] != "help" && !asks_for_help(arguments.first(1)))
    return run_subcommand(find_subcommand(subcommands, arguments[0]), arguments.subspan(1), console);
  if (has_word(arguments, "--manual")) return print(manual_page(subcommands));
  if (has_word(arguments, "--bash-completion")) return print(bash_completion(subcommands));
  if (arguments.size() > 1)
    return run_subcommand(find_subcommand(subcommands, arguments[1]), std::vector<std::string>{"--help"}, console);
  return print(overview(subcommands));
}

}  // namespace

Call::Call(const Subcommand& subcommand) : command(subcommand.make()), threads(available_cores()) {
  command->declare(settings);
  settings.section("General");
  if (command->takes_config())
    settings.add("config", config, "INI", "a file of 'key = value' lines for any of these options; a flag wins");
  settings.add("threads", threads, {1, 4096}, "CPU threads to use");
  settings.add("quiet", quiet, "show only results, warnings and errors");
}

ExitStatus run_program(std::span<const Subcommand> subcommands, std::span<const std::string> arguments) {
  Console console;
  try {
    const ExitStatus status = dispatch(subcommands, arguments, console);
    if (std::fflush(stdout) != 0) throw Error("standard output cannot be written: {}", last_system_error());
    return status;
  } catch (const UsageError& error) {
    console.fail(error.what());
    return ExitStatus::wrong_call;
  } catch (const std::filesystem::filesystem_error& error) {
    console.fail(fmt::format("{}: {}", error.path1().string(), error.code().message()));
  } catch (const std::bad_alloc&) {
    console.fail("out of memory");
  } catch (const std::exception& error) {
    console.fail(error.what());
  }
  return ExitStatus::failed_job;
}

}  // namespace quell
