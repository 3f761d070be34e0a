#include "base/csv.h"

namespace quell {

std::string csv_text(std::string_view text) {
  // An apostrophe gets one too, so that a reader can always drop the first.
  std::string field = text.find_first_of("=+-@' \t\r\n") == 0 ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  // Spreadsheets may also split at semicolons and tabs.
  return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? field : '"' + field + '"';
}

}  // namespace quell
