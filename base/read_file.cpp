#include "base/read_file.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/limits.h"
#include "base/text.h"

namespace quell {
namespace {

void read_blocks(const std::filesystem::path& path, FunctionRef<void(std::string_view)> take) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> block;
  while (file) {
    file.read(block.data(), block.size());
    take({block.data(), static_cast<size_t>(file.gcount())});
  }
  if (!file.eof()) throw FileError(path, "cannot be read: {}", last_system_error());
}

}  // namespace

std::string read_file(const std::filesystem::path& path, int max_mib) {
  const auto require_room = [&](uintmax_t size) {
    if (std::cmp_greater(size, max_mib * kMib)) throw FileError(path, "is larger than the limit of {} MiB", max_mib);
  };
  std::string bytes;
  std::error_code has_no_size;  // A pipe is measured as it is read.
  if (const uintmax_t size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
    require_room(size);
    bytes.reserve(size);
  }
  read_blocks(path, [&](std::string_view block) {
    require_room(bytes.size() + block.size());
    bytes += block;
  });
  return bytes;
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<std::string> lines(1);
  char previous = '\0';
  read_blocks(path, [&](std::string_view block) {
    if (previous == '\0' && block.starts_with(kByteOrderMark)) block.remove_prefix(kByteOrderMark.size());
    for (const char letter : block) {
      if (letter == '\0') throw FileError(path, "is not UTF-8 text");
      if (std::exchange(previous, letter) == '\r' && letter == '\n') continue;
      if (letter == '\r' || letter == '\n') {
        lines.emplace_back();
      } else if (lines.back().size() < kMaxLineBytes) {
        lines.back() += letter;
      } else {
        throw FileError(path, "line {} is longer than the limit of {} bytes", lines.size(), kMaxLineBytes);
      }
    }
  });
  for (std::string& line : lines) line = std::string(trimmed(line));
  return lines;
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace quell
