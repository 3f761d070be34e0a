#pragma once

#include <span>

#include "base/matrix.h"
#include "features/framing.h"

namespace quell {

/// The log power spectrum of each frame of a recording.
Matrix log_power_spectra(std::span<const float> samples, const Framing& framing);

}  // namespace quell
