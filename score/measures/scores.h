#pragma once

#include <array>
#include <string_view>

#include "io/sample_store.h"

namespace quell {

/// How a measure is named and shown.
struct Measure {
  std::string_view key;    ///< In JSON and CSV.
  std::string_view title;  ///< With its unit.
  int decimals;
  bool higher_is_better;
};

inline constexpr std::array<Measure, 5> kMeasures = {{{"stoi", "STOI", 3, true},
                                                      {"estoi", "ESTOI", 3, true},
                                                      {"si_sdr", "SI-SDR (dB)", 2, true},
                                                      {"ssnr", "SSNR (dB)", 2, true},
                                                      {"lsd", "LSD (dB)", 2, false}}};
inline constexpr size_t kSiSdrIndex = 2;

/// A finite value for each of kMeasures.
using Scores = std::array<double, kMeasures.size()>;

/// Scores two signals of one length. Throws an Error that says why, if they cannot be scored.
Scores score_signal(const SampleStore& clean, const SampleStore& degraded, int rate);

}  // namespace quell
