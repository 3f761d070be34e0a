#pragma once

#include <span>

#include "features/framing.h"
#include "trainer/learner.h"

namespace quell {

/// Those of a recording, with the real and imaginary part of each bin.
Matrix spectra_of(std::span<const float> samples, const Framing& framing);

/// Fills a band learner's batch with synthetic speech at a power of 1, with and without noise.
void fill_band_batch(Backend& backend, const Batch& batch, int rate);

}  // namespace quell
