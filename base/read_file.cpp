#include "base/read_file.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/error.h"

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

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace quell
