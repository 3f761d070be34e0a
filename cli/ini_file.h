#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quell {

struct IniEntry {
  std::string key;    ///< In lower case, with hyphens for underscores.
  std::string value;  ///< Without quotes or a comment.
  int line = 0;
};

/// The entries of an INI file in their order. Section headers mean nothing. Errors name the file and the line.
std::vector<IniEntry> read_ini_file(const std::filesystem::path& path);

}  // namespace quell
