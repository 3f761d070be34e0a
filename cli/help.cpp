#include "cli/help.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace quell {
namespace {

constexpr size_t kPageWidth = 100;
constexpr size_t kHelpColumn = 30;

/// `start`, then `text` from kHelpColumn on, over as many lines as it needs.
std::string two_columns(std::string start, std::string_view text) {
  std::string lines;
  std::string line = std::move(start);
  if (line.size() + 2 > kHelpColumn) lines = std::exchange(line, "") + '\n';
  line.resize(kHelpColumn - 1, ' ');
  for (const auto word : split(text, ' ')) {
    if (line.size() + 1 + word.size() > kPageWidth)
      lines += std::exchange(line, std::string(kHelpColumn - 1, ' ')) + '\n';
    line += ' ';
    line += word;
  }
  return lines + line + '\n';
}

}  // namespace

std::string synopsis(const Setting& setting) {
  if (setting.kind == Setting::Kind::flag) return "--" + setting.name;
  const bool needs_dots = setting.kind == Setting::Kind::texts && !setting.value_name.ends_with("...");
  const std::string value = setting.value_name + (needs_dots ? "..." : "");
  return setting.is_positional ? value : fmt::format("--{} {}", setting.name, value);
}

std::string usage_line(std::string_view name, const Settings& settings) {
  std::string text = fmt::format("quell {}", name);
  for (const auto& setting : settings.all()) {
    if (setting.is_required) {
      text += fmt::format(" {}", synopsis(setting));
    } else if (setting.is_positional) {
      text += fmt::format(" [{}]", synopsis(setting));
    }
  }
  return text + " [options]";
}

std::string description(const Setting& setting) {
  const std::string value = setting.print();
  const bool is_unset = value.empty() || (setting.kind == Setting::Kind::flag && value == "false");
  return setting.is_required || is_unset ? setting.help : fmt::format("{} [{}]", setting.help, value);
}

std::vector<std::string> sections_of(const Settings& settings) {
  std::vector<std::string> sections;
  for (const auto& setting : settings.all()) {
    if (std::ranges::find(sections, setting.section) == sections.end()) sections.push_back(setting.section);
  }
  return sections;
}

std::string help_text(std::string_view name, std::string_view summary, std::string_view details,
                      const Settings& settings) {
  std::string text = fmt::format("{}.\n\nUsage: {}\n", summary, usage_line(name, settings));
  if (!details.empty()) text += fmt::format("\n{}\n", details);

  for (const auto& section : sections_of(settings)) {
    text += fmt::format("\n{}:\n", section.empty() ? "Options" : section);
    for (const auto& setting : settings.all()) {
      if (setting.section == section) text += two_columns("  " + synopsis(setting), description(setting));
    }
  }
  return text + two_columns("  --help", "show this text; defaults are in brackets") +
         two_columns("  --version", "show the release");
}

}  // namespace quell
