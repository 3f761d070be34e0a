#include "io/file_hash.h"

#include <xxhash.h>

#include <array>
#include <fstream>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {

uint64_t hash_of_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

uint64_t hash_of_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> block;  // Its size is part of the hash.
  uint64_t hash = 0;
  while (file.read(block.data(), block.size()).gcount() > 0)
    hash = XXH3_64bits_withSeed(block.data(), file.gcount(), hash);
  if (!file.eof()) throw FileError(path, "cannot be read: {}", last_system_error());
  return hash;
}

}  // namespace quell
