#include "features/log_spectra.h"

#include "features/bin_formulas.h"
#include "features/stft.h"

namespace quell {

void mean_log_power(std::span<const Complex> channels, std::span<float> result) {
  const size_t bins = result.size();
  const float share = static_cast<float>(bins) / static_cast<float>(channels.size());
  for (size_t bin = 0; bin < bins; ++bin) {
    float power = 0;
    for (size_t i = bin; i < channels.size(); i += bins) power += power_of(channels[i].real(), channels[i].imag());
    result[bin] = log_power(power * share);
  }
}

Matrix log_power_spectra(std::span<const float> samples, const Framing& framing) {
  Matrix spectra(framing.frame_count(std::ssize(samples)), framing.bins());
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    mean_log_power(spectrum, spectra.row(frame));
  });
  return spectra;
}

}  // namespace quell
