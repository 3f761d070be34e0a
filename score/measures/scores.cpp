#include "score/measures/scores.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "score/measures/distortion.h"
#include "score/measures/stoi.h"

namespace quell {
namespace {

bool holds_for_all(const SampleStore& samples, const auto& holds) {
  bool result = true;
  samples.for_each_block(
      [&](int64_t, std::span<const float> block) { result = result && std::ranges::all_of(block, holds); });
  return result;
}

/// Dither, and what lossy codecs make of zeros, stay within one step of 16-bit audio around a constant.
bool is_silent(const SampleStore& samples) {
  return holds_for_all(
      samples, [first = samples.at(0, 1)[0]](float sample) { return std::abs(sample - first) <= 2.0F / 32768; });
}

constexpr auto kIsFinite = [](auto value) { return std::isfinite(value); };

}  // namespace

Scores score_signal(const SampleStore& clean, const SampleStore& degraded, int rate) {
  if (rate < kMinAudioRate) throw Error("a rate of {} Hz cannot hold speech", rate);
  if (!holds_for_all(clean, kIsFinite) || !holds_for_all(degraded, kIsFinite))
    throw Error("some samples are not finite");
  if (is_silent(clean)) throw Error("the reference is silent");
  if (is_silent(degraded)) throw Error("it is silent");
  const auto [stoi, estoi] = intelligibility(clean, degraded, rate);
  const Scores scores = {stoi, estoi, si_sdr(clean, degraded), segmental_snr(clean, degraded, rate),
                         log_spectral_distance(clean, degraded, rate)};
  if (!std::ranges::all_of(scores, kIsFinite)) throw Error("its samples are too large");
  return scores;
}

}  // namespace quell
