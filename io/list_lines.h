#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace quell {

// What lists of recordings and Kaldi's indexes of features have in common.

struct ListLine {
  int number = 0;
  std::string text;

  /// Calls `work`, and puts the line's place in `list` before any Error.
  auto with_place(const std::filesystem::path& list, const auto& work) const try {
    return work();
  } catch (const Error& error) {
    throw FileError(list, "line {}: {}", number, error.what());
  }
};

/// Those that are not blank.
std::vector<ListLine> read_list_lines(const std::filesystem::path& list);

struct KeyAndPlace {
  std::string_view key, place;
};

/// Splits at the first blank, if there is one. Either part, or the whole line, may be quoted.
std::optional<KeyAndPlace> split_key(std::string_view line);

struct FileAndOffset {
  std::string_view file;
  int64_t offset = 0;
};

/// Splits a place of the form FILE:NUMBER.
std::optional<FileAndOffset> split_offset(std::string_view place);

/// Without a pair of quotes around the whole of it.
std::string_view unquoted(std::string_view text);

/// What `name` means in a list or an index: it may be quoted, and starts from ~, from the working folder as in Kaldi,
/// or from the list's folder. Throws an Error if the last two give different files.
std::filesystem::path listed_path(std::string_view name, const std::filesystem::path& list);

}  // namespace quell
