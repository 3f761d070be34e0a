#pragma once

#include "enhance/denoiser.h"

namespace quell {

std::unique_ptr<Denoiser> make_dense_denoiser(Backend& backend, const Model& model);

}  // namespace quell
