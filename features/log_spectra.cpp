#include "features/log_spectra.h"

#include <algorithm>

#include "features/bin_formulas.h"
#include "features/stft.h"

namespace quell {

Matrix log_power_spectra(std::span<const float> samples, const Framing& framing) {
  Matrix spectra(framing.frame_count(std::ssize(samples)), framing.bins());
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    std::ranges::transform(spectrum, spectra.row(frame).begin(),
                           [](Complex bin) { return log_power(power_of(bin.real(), bin.imag())); });
  });
  return spectra;
}

}  // namespace quell
