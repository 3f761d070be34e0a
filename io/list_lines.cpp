#include "io/list_lines.h"

#include <cstdlib>

#include "base/read_file.h"
#include "base/text.h"
#include "io/paths.h"

namespace quell {

namespace fs = std::filesystem;

std::vector<ListLine> read_list_lines(const fs::path& list) {
  std::vector<ListLine> lines;
  for (int number = 0; std::string& text : read_lines(list)) {
    ++number;
    if (!text.empty()) lines.push_back({number, std::move(text)});
  }
  return lines;
}

std::optional<KeyAndPlace> split_key(std::string_view line) {
  line = unquoted(line);  // A spreadsheet may quote the whole line.
  const size_t blank = line.find_first_of(" \t");
  if (blank == std::string_view::npos) return std::nullopt;
  return KeyAndPlace{unquoted(line.substr(0, blank)), unquoted(trimmed(line.substr(blank)))};
}

std::optional<FileAndOffset> split_offset(std::string_view place) {
  const size_t colon = place.rfind(':');
  const auto offset = colon == std::string_view::npos ? std::nullopt : to_number<int64_t>(place.substr(colon + 1));
  if (!offset) return std::nullopt;
  return FileAndOffset{place.substr(0, colon), *offset};
}

std::string_view unquoted(std::string_view text) {
  const bool is_quoted =
      text.size() > 2 && (text[0] == '"' || text[0] == '\'') && text.find(text[0], 1) == text.size() - 1;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

fs::path listed_path(std::string_view name, const fs::path& list) {
  name = unquoted(name);
  const char* home = std::getenv("HOME");
  if (name.starts_with("~/") && home != nullptr) return fs::path(home) / name.substr(2);
  fs::path here = name, beside = list.parent_path() / name;
  if (here == beside || !is_file(beside)) return here;
  if (!is_file(here)) return beside;
  if (fs::equivalent(here, beside)) return here;
  throw Error("{} could mean the file in the working folder or {}; give its whole path, or work in another folder",
              name, beside.string());
}

}  // namespace quell
