#include "enhance/speech_detector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "features/bin_formulas.h"

namespace quell {

SpeechDetector::SpeechDetector(const Framing& framing)
    : first_bin_(framing.bins_in(100)),
      end_bin_(std::min(framing.bins_in(4000), framing.bins())),
      hop_seconds_(static_cast<float>(framing.hop) / static_cast<float>(framing.rate)) {}

void SpeechDetector::add(std::span<const Complex> noisy, std::span<const Complex> gains) {
  for (int bin = first_bin_; bin < end_bin_; ++bin) {
    const float power = power_of(noisy[bin].real(), noisy[bin].imag());
    noisy_power_ += power;
    kept_power_ += power * power_of(gains[bin].real(), gains[bin].imag());
  }
}

// A logistic regression on two levels. models/README.md says how it was fitted.
float SpeechDetector::probability() {
  constexpr float kPeakFall = 1, kHoldFall = 30;  // In dB a second.
  const float noisy_db = 10 * std::log10(std::exchange(noisy_power_, 0));
  const float kept_db = 10 * std::log10(std::exchange(kept_power_, 0));
  peak_db_ = std::max({peak_db_ - kPeakFall * hop_seconds_, noisy_db, kept_db});
  held_db_ = std::max(held_db_ - kHoldFall * hop_seconds_, kLeastKeptDb);
  if (std::isinf(kept_db)) return 0;
  held_db_ = std::max(held_db_, kept_db - noisy_db);
  return 1 / (1 + std::exp(-5.49F - 0.132F * std::max(kept_db - peak_db_, -60.0F) - 0.251F * held_db_));
}

}  // namespace quell
