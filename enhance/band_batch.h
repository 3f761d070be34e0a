#pragma once

#include "enhance/band_streams.h"
#include "enhance/denoiser.h"

namespace quell {

/// `Denoiser::batch` for a band network.
std::vector<std::unique_ptr<Denoiser>> make_band_batch(const Denoiser& denoiser, BandStreams streams);

}  // namespace quell
