#include "tests/support/band_batch.h"

#include <algorithm>

#include "features/stft.h"
#include "tests/support/signals.h"

namespace quell {

Matrix band_spectra(std::span<const float> samples) {
  const Framing framing = Framing::standard(kBandRate, WindowShape::sqrt_hann);
  Matrix spectra(framing.frame_count(std::ssize(samples)), 2 * kBandBins);
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    std::copy_n(reinterpret_cast<const float*>(spectrum.data()), spectra.cols(), spectra.row(frame).begin());
  });
  return spectra;
}

void fill_band_batch(Backend& backend, const Batch& batch, ClipShape shape) {
  constexpr int kHop = 256;
  constexpr int kOpeningSilence = 3000;
  const int samples = (shape.all_frames() - 1) * kHop;
  const std::vector<float> speech = synthetic_speech(kOpeningSilence + samples, kBandRate, 1);
  const std::vector<float> clean = sum_of(std::span(speech).last(samples), white_noise(samples, 0.002, 2));
  upload(backend, band_spectra(sum_of(clean, white_noise(samples, 0.03, 3))), batch.input);
  upload(backend, band_spectra(clean), batch.target);
}

std::vector<int> band_edges(BandSpacing spacing) {
  using Runs = std::vector<std::pair<int, int>>;
  std::vector<int> edges = {0};
  for (const auto& [bands, bins] :
       spacing == BandSpacing::even ? Runs{{32, 8}} : Runs{{8, 2}, {10, 4}, {3, 8}, {11, 16}}) {
    for (int band = 0; band < bands; ++band) edges.push_back(edges.back() + bins);
  }
  return edges;
}

}  // namespace quell
