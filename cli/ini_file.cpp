#include "cli/ini_file.h"

#include <ini.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "base/text.h"

namespace quell {
namespace {

bool starts_comment(std::string_view text) { return text.starts_with(';') || text.starts_with('#'); }

/// A comment begins after a blank, and never inside quotes. Empty if a quote is not closed at the value's end.
std::optional<std::string_view> bare_value(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    const size_t close = text.find(text[0], 1);
    if (close == std::string_view::npos) return std::nullopt;
    const auto rest = trimmed(text.substr(close + 1));
    if (!rest.empty() && !starts_comment(rest)) return std::nullopt;
    return text.substr(1, close - 1);
  }
  for (size_t i = 0; i < text.size(); ++i) {
    const bool follows_blank = i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t';
    if (follows_blank && starts_comment(text.substr(i))) return trimmed(text.substr(0, i));
  }
  return text;
}

int keep_entry(void* user, const char* /*section*/, const char* key, const char* value) {
  *static_cast<std::optional<IniEntry>*>(user) = {.key = lower_case(trimmed(key)),
                                                  .value = std::string(trimmed(value))};
  return 1;
}

}  // namespace

std::vector<IniEntry> read_ini_file(const std::filesystem::path& path) {
  ini_allow_inline_comments = false;  // inih would cut a quoted value short.
  ini_use_stack = false;
  ini_allow_realloc = true;
  ini_max_line = kMaxLineBytes + 3;  // inih counts a line end and a terminator.

  // A line at a time, because inih tells its handler no line numbers.
  std::vector<IniEntry> entries;
  int number = 0;
  for (const auto& line : read_lines(path)) {
    ++number;
    std::optional<IniEntry> entry;
    if (ini_parse_string(line.c_str(), keep_entry, &entry) != 0)
      throw UsageError("{}:{}: expected 'key = value', not '{}'", path.string(), number, line);
    if (!entry) continue;
    const auto value = bare_value(entry->value);
    if (!value) throw UsageError("{}:{}: quotes must enclose the whole value: {}", path.string(), number, line);
    std::ranges::replace(entry->key, '_', '-');
    entries.push_back({.key = entry->key, .value = std::string(*value), .line = number});
  }
  return entries;
}

}  // namespace quell
