#pragma once

#include "enhance/denoiser.h"

namespace quell {

/// The gain of Ephraim and Malah's log-spectral amplitude estimator (1985), from a bin's a priori and a posteriori
/// signal-to-noise ratios of power.
double log_mmse_gain(double prior_snr, double posterior_snr);

/// That estimator as a denoiser, which needs no model and no device. It follows the noise by the probability that
/// speech is present (Gerkmann and Hendriks, 2012). It works at the audio's own rate.
std::unique_ptr<Denoiser> make_log_mmse();

}  // namespace quell
