#pragma once

#include <span>
#include <vector>

namespace quell {

/// Turns the sound down around each peak that would clip, and leaves all else as it is. Filtering shifts a signal's
/// peaks, so a recording that just reached full scale may pass it once it is enhanced.
class PeakLimiter {
 public:
  /// It looks ahead only within a `hop` of frames, so that a live stream waits no longer for it.
  PeakLimiter(int rate, int channels, int hop);

  /// Takes whole hops of interleaved samples, or the last part of one.
  void process(std::span<float> samples);

 private:
  size_t channels_, hop_samples_;
  float attack_, release_;  ///< The largest steps of the gain from frame to frame.
  float gain_ = 1;
  std::vector<float> gains_;
};

}  // namespace quell
