#include "nnet/file/checksum.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace quell {

Checksum& Checksum::add(std::string_view bytes) {
  hash_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash_);
  return *this;
}

Checksum& Checksum::add(const Weights& weights) {
  for (const auto& [name, array] : weights.arrays()) {
    add(fmt::format("{}:{}", name, fmt::join(array.shape, ","))).add(array.bytes());
  }
  return *this;
}

std::string Checksum::text() const { return fmt::format("xxh3:{:016x}", hash_); }

}  // namespace quell
