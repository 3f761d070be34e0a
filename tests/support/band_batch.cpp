#include "tests/support/band_batch.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "features/stft.h"
#include "tests/support/signals.h"

namespace quell {

Matrix spectra_of(std::span<const float> samples, const Framing& framing) {
  Matrix spectra(framing.frame_count(std::ssize(samples)), 2 * framing.bins());
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    std::copy_n(reinterpret_cast<const float*>(spectrum.data()), spectra.cols(), spectra.row(frame).begin());
  });
  return spectra;
}

void fill_band_batch(Backend& backend, const Batch& batch, int rate) {
  const int opening_silence = rate / 5;
  const int samples = batch.input.cols;
  Matrix noisy(batch.input.rows, samples), clean = noisy;
  for (int clip = 0; clip < noisy.rows(); ++clip) {
    const std::vector<float> speech = synthetic_speech(opening_silence + samples, rate, 1 + clip);
    const std::vector<float> wanted = sum_of(std::span(speech).last(samples), white_noise(samples, 0.002, 20 + clip));
    const std::vector<float> noise = white_noise(samples, 0.03, 40 + clip);
    const double gain = std::sqrt(samples / std::inner_product(wanted.begin(), wanted.end(), wanted.begin(), 0.0));
    for (int i = 0; i < samples; ++i) {
      clean(clip, i) = static_cast<float>(gain * wanted[i]);
      noisy(clip, i) = static_cast<float>(gain * (wanted[i] + noise[i]));
    }
  }
  upload(backend, noisy, batch.input);
  upload(backend, clean, batch.target);
}

}  // namespace quell
