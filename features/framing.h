#pragma once

#include <cstdint>
#include <vector>

namespace quell {

enum class WindowShape {
  hamming,    ///< Symmetric, as in the published dense method.
  sqrt_hann,  ///< The square root of a periodic Hann window.
};

/// How audio is cut into overlapping frames. The signal has zeros before and after it: frame t ends at sample
/// (t + 1) * hop, and frames go on until every sample has been in all the frames that can hold it.
struct Framing {
  int rate = 16000;
  int frame = 512;
  int hop = 256;
  WindowShape window = WindowShape::hamming;

  /// Frames of 32 ms at half overlap, rounded up to a size with a fast FFT.
  static Framing standard(int rate, WindowShape window = WindowShape::hamming);

  /// Frames that last about as long at another rate, at half overlap, so that their bins are about as far apart.
  Framing at_rate(int other_rate) const;

  /// How many bins lie in a span of frequencies, to the nearest.
  int bins_in(double hertz) const;
  int bins() const { return frame / 2 + 1; }
  /// The samples by which synthesis trails analysis.
  int overlap() const { return frame - hop; }
  int64_t frame_count(int64_t samples) const;

  std::vector<float> analysis_window() const;
  /// The window that makes overlap-add undo the analysis exactly.
  std::vector<float> synthesis_window() const;

  /// Throws a UsageError unless the frames can be transformed and put together again.
  void validate() const;

  bool operator==(const Framing&) const = default;
};

}  // namespace quell
