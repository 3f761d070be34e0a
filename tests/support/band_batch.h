#pragma once

#include <span>

#include "nnet/band/features.h"
#include "nnet/train/learner.h"

namespace quell {

/// The band network's spectra of a recording at 16 kHz.
Matrix band_spectra(std::span<const float> samples);

/// Fills a band learner's batch with synthetic speech, with and without noise.
void fill_band_batch(Backend& backend, const Batch& batch, ClipShape shape);

/// The first bin of each band, and then 256, as docs/band-network.md gives them.
std::vector<int> band_edges(BandSpacing spacing);

}  // namespace quell
