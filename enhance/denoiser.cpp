#include "enhance/denoiser.h"

#include "enhance/band_denoiser.h"
#include "enhance/dense_denoiser.h"
#include "features/bin_formulas.h"

namespace quell {

std::unique_ptr<Denoiser> make_denoiser(Backend& backend, const Model& model) {
  return model.config.network == NetworkKind::band ? make_band_denoiser(backend, model)
                                                   : make_dense_denoiser(backend, model);
}

void mean_log_power(std::span<const Complex> channels, std::span<float> result) {
  const size_t bins = result.size();
  const float share = static_cast<float>(bins) / static_cast<float>(channels.size());
  for (size_t bin = 0; bin < bins; ++bin) {
    float power = 0;
    for (size_t i = bin; i < channels.size(); i += bins) power += power_of(channels[i].real(), channels[i].imag());
    result[bin] = log_power(power * share);
  }
}

}  // namespace quell
