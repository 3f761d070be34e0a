#include "cli/manual.h"

#include <fmt/core.h>

#include <sstream>

#include "base/text.h"
#include "base/version.h"
#include "cli/help.h"

namespace quell {
namespace {

/// One line that roff shows as it is, so that a command can be copied from the page.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    if (letter == '\\') {
      line += "\\e";
    } else if (letter == '-') {
      line += "\\-";
    } else if (letter == '\'') {
      line += "\\(aq";
    } else {
      line += letter;
    }
  }
  return line + '\n';
}

/// Indented lines are examples, which keep their breaks.
std::string roff_paragraphs(std::string_view text) {
  std::istringstream lines{std::string(text)};
  std::string roff;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) {
      roff += ".PP\n";
    } else {
      roff += line.starts_with(' ') ? fmt::format(".EX\n{}.EE\n", roff_line(line)) : roff_line(line);
    }
  }
  return roff;
}

std::string roff_entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B {}{}", roff_line(term), roff_line(meaning));
}

std::string manual_section(const Subcommand& subcommand) {
  Call call(subcommand);
  // Its default is of the machine that reads the page, not of the one that makes it.
  call.settings.find("threads")->print = [] { return "one for each core"; };
  std::string roff = fmt::format(".SH quell {}\n.B {}.PP\n{}.\n{}", subcommand.name,
                                 roff_line(usage_line(subcommand.name, call.settings)), subcommand.summary,
                                 roff_paragraphs(call.command->details()));
  for (const auto& section : sections_of(call.settings)) {
    roff += ".SS " + roff_line(section.empty() ? "Options" : section);
    for (const auto& setting : call.settings.all()) {
      if (setting.section == section) roff += roff_entry(synopsis(setting), description(setting));
    }
  }
  return roff;
}

/// The words of a value such as "auto|cpu|cuda[:N]", with blanks between them; empty if it is not a choice.
std::string choices_of(const Setting& setting) {
  if (setting.value_name.find('|') == std::string::npos) return {};
  std::string words;
  for (const auto word : split(setting.value_name, '|')) words += fmt::format(" {}", word.substr(0, word.find('[')));
  return words.substr(1);
}

/// Patterns of a `case` on "COMMAND,PREVIOUS WORD,WORD".
std::string completion_cases(const Subcommand& subcommand) {
  const Call call(subcommand);
  const auto offer = [&](std::string_view pattern, std::string_view words) {
    return fmt::format("    {},{}) words='{}' ;;\n", subcommand.name, pattern, words);
  };
  std::string flags = "--help";
  std::string values;
  for (const auto& setting : call.settings.all()) {
    if (!setting.is_positional) flags += " --" + setting.name;
    const std::string previous = setting.is_positional ? std::string(subcommand.name) : "--" + setting.name;
    if (const std::string words = choices_of(setting); !words.empty()) values += offer(previous + ",*", words);
  }
  return offer("*,-*", flags) + values;
}

}  // namespace

std::string manual_page(std::span<const Subcommand> subcommands) {
  std::string roff = fmt::format(R"(.TH QUELL 1 "" "Quell {}"
.nh
.ad l
.SH NAME
quell \- remove noise from speech, and train the networks that do it
.SH SYNOPSIS
.B quell
COMMAND [options]
.SH DESCRIPTION
{}
Results go to standard output, and progress and messages to standard error.
Below, defaults are in brackets.
)",
                                 version(), kProgramSummary);
  for (const auto& subcommand : subcommands) roff += roff_entry(subcommand.name, subcommand.summary);
  for (const auto& subcommand : subcommands) roff += manual_section(subcommand);
  const auto status = [](ExitStatus code, std::string_view meaning) {
    return roff_entry(std::to_string(static_cast<int>(code)), meaning);
  };
  return roff + ".SH EXIT STATUS\n" + status(ExitStatus::success, "Done.") +
         status(ExitStatus::failed_job, "The job failed, or part of it did.") +
         status(ExitStatus::wrong_call, "The call was wrong.") +
         status(ExitStatus::can_go_on, "A training run stopped, and the same call continues it.") +
         ".SH SEE ALSO\nThe pages in share/doc/quell/docs, under the prefix that Quell is installed in.\n";
}

std::string bash_completion(std::span<const Subcommand> subcommands) {
  std::string names;
  std::string cases;
  for (const auto& subcommand : subcommands) {
    names += fmt::format("{} ", subcommand.name);
    cases += completion_cases(subcommand);
  }
  return fmt::format(R"(# Completion for quell(1). Where it offers nothing, bash offers file names.
_quell() {{
  local word=$2 previous=$3 words=
  # Bash cuts --flag=value into three words.
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD == 1)); then words='{}--help --version'; fi
  case ${{COMP_WORDS[1]}},$previous,$word in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _quell quell
)",
                     names, cases);
}

}  // namespace quell
