#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quell {

/// All the bytes of a file. Throws a FileError with the system's reason.
std::string read_file(const std::filesystem::path& path);

/// The trimmed lines of a UTF-8 text file, with any line ends and with or without a byte-order mark.
std::vector<std::string> read_lines(const std::filesystem::path& path);

/// The system's words for the last failed call of this thread.
std::string last_system_error();

}  // namespace quell
