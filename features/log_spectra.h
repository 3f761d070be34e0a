#pragma once

#include <span>

#include "base/matrix.h"
#include "features/fft.h"
#include "features/framing.h"

namespace quell {

/// The log power of each bin of one frame, as the mean over its channels.
void mean_log_power(std::span<const Complex> channels, std::span<float> result);

/// The log power spectrum of each frame of a recording.
Matrix log_power_spectra(std::span<const float> samples, const Framing& framing);

}  // namespace quell
