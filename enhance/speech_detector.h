#pragma once

#include <span>

#include "features/fft.h"
#include "features/framing.h"

namespace quell {

/// The probability of speech in each frame of a stream, from what the denoiser keeps of it. So it serves any model.
class SpeechDetector {
 public:
  explicit SpeechDetector(const Framing& framing);

  /// Takes one channel of a frame.
  void add(std::span<const Complex> noisy, std::span<const Complex> gains);
  /// Ends the frame.
  float probability();

 private:
  static constexpr float kLeastKeptDb = -40;

  int first_bin_, end_bin_;
  float hop_seconds_;
  float noisy_power_ = 0, kept_power_ = 0;
  float peak_db_ = -1000, held_db_ = kLeastKeptDb;
};

}  // namespace quell
