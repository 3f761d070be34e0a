#pragma once

#include <array>
#include <string_view>

#include "io/sample_store.h"

namespace quell {

/// The measures that Quell computes, as JSON and CSV name them.
inline constexpr std::array<std::string_view, 5> kScoreKeys = {"stoi", "estoi", "si_sdr", "ssnr", "lsd"};

/// A finite value for each of those.
using Scores = std::array<double, kScoreKeys.size()>;

bool is_silent(const SampleStore& samples);

/// Scores two signals of one length. Throws an Error that says why, if they cannot be scored: TooLittleSpeech if that
/// is for want of speech in `clean`.
Scores score_signal(const SampleStore& clean, const SampleStore& degraded, int rate);

}  // namespace quell
