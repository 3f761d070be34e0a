#pragma once

#include <algorithm>
#include <filesystem>

namespace quell {

/// A name too long for the system, say, is just not a file.
inline bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

/// What `name` means in a list or an index: it starts from the working folder, as in Kaldi, or else from the list's.
inline std::filesystem::path listed_path(const std::filesystem::path& name, const std::filesystem::path& list) {
  if (is_file(name)) return name;
  const std::filesystem::path beside = list.parent_path() / name;
  return is_file(beside) ? beside : name;
}

/// Whether a name that came from a file could lead out of the folder that it is put under.
inline bool leaves_folder(const std::filesystem::path& name) {
  return name.is_absolute() || std::ranges::count(name, "..") > 0;
}

}  // namespace quell
