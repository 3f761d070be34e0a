#include "enhance/denoiser.h"

#include "enhance/band_denoiser.h"
#include "enhance/dense_denoiser.h"

namespace quell {

std::unique_ptr<Denoiser> make_denoiser(Backend& backend, const Model& model) {
  return model.config.network == NetworkKind::band ? make_band_denoiser(backend, model)
                                                   : make_dense_denoiser(backend, model);
}

}  // namespace quell
