#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace quell {

/// A CSV file with a row of headings, as a program or a spreadsheet saves it.
struct CsvTable {
  struct Row {
    int line = 0;
    std::vector<std::string> fields;  ///< One for each heading, without the apostrophe of `csv_text`.
  };

  /// Commas, semicolons or tabs part the fields. Throws a FileError that names the line.
  explicit CsvTable(std::filesystem::path file);

  /// In any letter case.
  std::optional<size_t> find_column(std::string_view heading) const;
  /// The same, or a FileError that lists the headings.
  size_t column(std::string_view heading) const;

  std::filesystem::path path;
  std::vector<std::string> headings;
  std::vector<Row> rows;
  bool may_have_decimal_commas = false;
};

}  // namespace quell
