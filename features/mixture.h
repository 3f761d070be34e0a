#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"

// Speech and noise at a chosen SNR, as 16-bit files will hold them. docs/mixing.md has the definitions.

namespace quell {

/// The SNR in dB of `noisy`, over the frames in which `clean` has active speech.
double active_snr(std::span<const float> clean, std::span<const float> noisy, int rate);

/// Where in `noise` to start, such that it can be heard while the speech is active. Neither is silent.
int64_t choose_noise_offset(std::span<const float> speech, std::span<const float> noise, int rate, Random& random);

/// `length` samples of `noise` from `offset` on, repeating it as needed.
std::vector<float> looped_excerpt(std::span<const float> noise, int64_t offset, int64_t length);

struct Mixture {
  std::vector<float> clean;  ///< speech_gain * speech, rounded to 16 bits.
  std::vector<float> noisy;  ///< clean + noise_gain * noise, rounded to 16 bits.
  double speech_gain = 1, noise_gain = 1;
};

/// Mixes two signals of one length. `speech_gain` is lowered if anything would clip.
/// Throws an Error if there is no speech, or no noise during it.
Mixture mix_at_snr(std::span<const float> speech, std::span<const float> noise, int rate, double snr_db,
                   double speech_gain);

}  // namespace quell
