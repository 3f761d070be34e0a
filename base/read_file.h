#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

namespace quell {

/// All the bytes of a file. Throws a FileError with the system's reason, or if there are more than `max_mib` MiB.
std::string read_file(const std::filesystem::path& path, int max_mib = std::numeric_limits<int>::max());

/// The trimmed lines of a UTF-8 text file, with any line ends and with or without a byte-order mark.
/// A file of another kind, or with too long a line, is refused without being read to its end.
std::vector<std::string> read_lines(const std::filesystem::path& path);

/// The system's words for the last failed call of this thread.
std::string last_system_error();

}  // namespace quell
