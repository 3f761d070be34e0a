#pragma once

#include <cstdint>
#include <span>

namespace quell {

/// How a signal lies in time against a clean one.
struct Alignment {
  bool is_related = false;  ///< Whether it holds the clean one at any lag.
  /// The samples by which it lags, negative if it leads. 0 unless one lag stands out, as none does in a reverberant
  /// room.
  int64_t lag = 0;
  bool is_inverted = false;  ///< Whether its polarity is clearly the opposite.
};

/// By generalised cross-correlation with the phase transform (Knapp and Carter, 1976), of two signals of one length.
Alignment find_alignment(std::span<const float> clean, std::span<const float> other, int rate);

}  // namespace quell
