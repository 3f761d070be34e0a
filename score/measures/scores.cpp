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

constexpr auto kIsFinite = [](auto value) { return std::isfinite(value); };

}  // namespace

// Dither, and what lossy codecs make of zeros, stay within one step of 16-bit audio around a constant.
bool is_silent(const SampleStore& samples) {
  return holds_for_all(
      samples, [first = samples.at(0, 1)[0]](float sample) { return std::abs(sample - first) <= 2.0F / 32768; });
}

Scores score_signal(const SampleStore& clean, const SampleStore& degraded, int rate) {
  if (rate < kMinAudioRate) throw Error("a rate of {} Hz cannot hold speech", rate);
  if (!holds_for_all(clean, kIsFinite) || !holds_for_all(degraded, kIsFinite))
    throw Error("some samples are not finite");
  if (is_silent(clean)) throw TooLittleSpeech("the reference is silent");
  const auto [stoi, estoi] = intelligibility(clean, degraded, rate);
  const double ssnr = segmental_snr(clean, degraded, rate), lsd = log_spectral_distance(clean, degraded, rate);
  // The first three ignore the level, and would otherwise judge the dither.
  const Scores scores = is_silent(degraded) ? Scores{0, 0, -kSiSdrLimitDb, ssnr, lsd}
                                            : Scores{stoi, estoi, si_sdr(clean, degraded), ssnr, lsd};
  if (!std::ranges::all_of(scores, kIsFinite)) throw Error("its samples are too large");
  return scores;
}

}  // namespace quell
