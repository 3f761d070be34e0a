#pragma once

#include "enhance/denoiser.h"

namespace quell {

/// Works at any rate, without resampling: frames of 32 ms have their bins 31.25 Hz apart whatever the rate.
std::unique_ptr<Denoiser> make_band_denoiser(Backend& backend, const Model& model);

}  // namespace quell
