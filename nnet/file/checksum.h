#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "nnet/weights.h"

namespace quell {

/// A chain of XXH3 hashes, each seeded with the one before. So it depends on where the bytes are cut into pieces.
class Checksum {
 public:
  Checksum& add(std::string_view bytes);
  /// The name, shape and values of each array.
  Checksum& add(const Weights& weights);

  /// "xxh3:" and 16 hexadecimal digits.
  std::string text() const;

 private:
  uint64_t hash_ = 0;
};

}  // namespace quell
