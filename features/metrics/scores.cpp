#include "features/metrics/scores.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "features/metrics/distortion.h"
#include "features/metrics/stoi.h"

namespace quell {
namespace {

/// Dither, and what lossy codecs make of zeros, stay within one step of 16-bit audio around a constant.
bool is_silent(std::span<const float> samples) {
  return std::ranges::all_of(samples, [&](float sample) { return std::abs(sample - samples[0]) <= 2.0F / 32768; });
}

bool all_finite(const auto& values) {
  return std::ranges::all_of(values, [](auto value) { return std::isfinite(value); });
}

}  // namespace

Scores score_signal(std::span<const float> clean, std::span<const float> degraded, int rate) {
  if (rate < kMinAudioRate) throw Error("a rate of {} Hz cannot hold speech", rate);
  if (!all_finite(clean) || !all_finite(degraded)) throw Error("some samples are not finite");
  if (is_silent(clean)) throw Error("the reference is silent");
  if (is_silent(degraded)) throw Error("it is silent");
  const auto [stoi, estoi] = intelligibility(clean, degraded, rate);
  const Scores scores = {stoi, estoi, si_sdr(clean, degraded), segmental_snr(clean, degraded, rate),
                         log_spectral_distance(clean, degraded, rate)};
  if (!all_finite(scores)) throw Error("its samples are too large");
  return scores;
}

}  // namespace quell
