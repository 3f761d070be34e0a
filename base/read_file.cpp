#include "base/read_file.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace quell {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (file) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), file.gcount());
  }
  if (!file.eof()) throw FileError(path, "cannot be read: {}", last_system_error());
  return bytes;
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string bytes = read_file(path);
  std::string_view text = bytes;
  if (text.find('\0') != std::string_view::npos) throw FileError(path, "is not UTF-8 text");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> lines;
  for (const auto line : split(text, '\n')) {
    for (const auto piece : split(line, '\r')) lines.emplace_back(piece);
  }
  return lines;
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace quell
