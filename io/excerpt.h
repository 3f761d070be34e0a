#pragma once

#include <cstdint>
#include <limits>

namespace quell {

/// The part of a file that a Kaldi list names; all of it by default.
struct Excerpt {
  int64_t offset = 0;                                               ///< Where a WAV file starts inside an archive.
  double start = 0, end = std::numeric_limits<double>::infinity();  ///< In seconds.

  auto operator<=>(const Excerpt&) const = default;
};

}  // namespace quell
