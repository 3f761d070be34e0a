#include "score/csv_table.h"

#include <algorithm>

#include "base/error.h"
#include "base/read_file.h"
#include "base/text.h"

namespace quell {
namespace {

constexpr int kMostMib = 1024;

/// Takes one row off the start of `text`, as RFC 4180 has it. Empty if a quote is not closed.
std::optional<std::vector<std::string>> take_row(std::string_view& text, char separator) {
  std::vector<std::string> fields(1);
  bool is_quoted = false;
  size_t place = 0;
  for (; place < text.size() && (is_quoted || (text[place] != '\n' && text[place] != '\r')); ++place) {
    const char letter = text[place];
    if (is_quoted && text.substr(place, 2) == R"("")") {
      fields.back() += text[++place];
    } else if (letter == '"' && (is_quoted || fields.back().empty())) {
      is_quoted = !is_quoted;
    } else if (letter == separator && !is_quoted) {
      fields.emplace_back();
    } else if (letter != ' ' || is_quoted || !fields.back().empty()) {
      fields.back() += letter;
    }
  }
  if (is_quoted) return std::nullopt;
  text.remove_prefix(std::min(place + (text.substr(place, 2) == "\r\n" ? 2 : 1), text.size()));
  for (std::string& field : fields) field.erase(0, field.starts_with('\'') ? 1 : 0);
  return fields;
}

}  // namespace

CsvTable::CsvTable(std::filesystem::path file) : path(std::move(file)) {
  const std::string bytes = read_file(path, kMostMib);
  if (bytes.find('\0') != std::string::npos) throw FileError(path, "is not UTF-8 text");
  std::string_view text = bytes;
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; text.starts_with(kByteOrderMark))
    text.remove_prefix(kByteOrderMark.size());
  const size_t first = text.find_first_of(",;\t");
  const char separator = first == std::string_view::npos ? ',' : text[first];
  may_have_decimal_commas = separator != ',';

  for (int line = 1; !text.empty(); ++line) {
    const auto fields = take_row(text, separator);
    if (!fields) throw FileError(path, "line {}: a quote is not closed", line);
    if (std::ranges::all_of(*fields, &std::string::empty)) continue;
    if (headings.empty()) {
      for (const std::string& field : *fields) headings.emplace_back(trimmed(field));
    } else if (fields->size() == headings.size()) {
      rows.push_back({line, *fields});
    } else {
      throw FileError(path, "line {} has {}, but there are {}", line, counted(std::ssize(*fields), "field"),
                      counted(std::ssize(headings), "heading"));
    }
    for (const std::string& field : *fields) line += static_cast<int>(std::ranges::count(field, '\n'));
  }
  if (rows.empty()) throw FileError(path, "has no rows");
}

std::optional<size_t> CsvTable::find_column(std::string_view heading) const {
  const auto found = std::ranges::find(headings, lower_case(heading), lower_case);
  if (found == headings.end()) return std::nullopt;
  return found - headings.begin();
}

size_t CsvTable::column(std::string_view heading) const {
  const auto found = find_column(heading);
  if (!found) throw FileError(path, "has no column '{}', but {}", heading, abridged(headings));
  return *found;
}

}  // namespace quell
