#pragma once

#include <cstdint>

#include "io/sample_store.h"

// Measures of two signals of one length, of which the clean one is not constant. docs/scoring.md has the exact
// definitions.

namespace quell {

inline constexpr double kSiSdrLimitDb = 100;

/// The scale-invariant signal-to-distortion ratio of Le Roux et al., 2019, in dB, within the limit either way.
double si_sdr(const SampleStore& clean, const SampleStore& degraded);

/// The mean SNR of 30 ms frames in dB, each within -10 and 35, after Hansen and Pellom, 1998.
double segmental_snr(const SampleStore& clean, const SampleStore& degraded, int rate);

/// The mean over frames of the root-mean-square difference of two spectra in dB, after Gray and Markel, 1976.
double log_spectral_distance(const SampleStore& clean, const SampleStore& degraded, int rate);

}  // namespace quell
