#pragma once

#include <cmath>

#include "base/host_device.h"

// What the networks see and predict, defined for one frequency bin.

namespace quell {

/// Spectra are logged as if samples ran to 32,768, so that features of BPtrain's tools and ours are interchangeable.
inline constexpr float kLogPowerScale = 32768.0F * 32768.0F;
/// On that scale, 30 dB under the rounding noise of 16-bit audio: it touches little but digital silence.
inline constexpr float kPowerFloor = 0.01F;

QUELL_HOST_DEVICE inline float power_of(float real, float imaginary) { return real * real + imaginary * imaginary; }

/// ln |X|^2, from the power of a bin of samples in [-1, 1].
QUELL_HOST_DEVICE inline float log_power(float power) { return logf(fmaxf(power * kLogPowerScale, kPowerFloor)); }

/// The factor on a bin's amplitude that moves it from one log power to another.
QUELL_HOST_DEVICE inline float gain_between(float from_log_power, float to_log_power) {
  return expf(0.5F * (to_log_power - from_log_power));
}

/// The clean amplitude as a share of the noisy one, at most 1.
QUELL_HOST_DEVICE inline float magnitude_mask(float noisy_log_power, float clean_log_power) {
  return fminf(gain_between(noisy_log_power, clean_log_power), 1.0F);
}

/// The ideal ratio mask: the square root of the speech's share of the power of speech and noise.
QUELL_HOST_DEVICE inline float ratio_mask(float clean_log_power, float noise_log_power) {
  return 1.0F / sqrtf(1.0F + expf(noise_log_power - clean_log_power));
}

/// The ideal binary mask: 1 where the speech is more than `snr_db` above the noise.
QUELL_HOST_DEVICE inline float binary_mask(float clean_log_power, float noise_log_power, float snr_db) {
  return clean_log_power - noise_log_power > snr_db * logf(10.0F) / 10 ? 1.0F : 0.0F;
}

}  // namespace quell
