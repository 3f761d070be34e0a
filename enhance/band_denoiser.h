#pragma once

#include "enhance/denoiser.h"

namespace quell {

/// Works at any rate, without resampling: frames that last as long have their bins as far apart.
std::unique_ptr<Denoiser> make_band_denoiser(Backend& backend, const Model& model);

}  // namespace quell
