#include "trainer/device_stft.h"

#include <cmath>
#include <numbers>

namespace quell {

namespace {

std::vector<Bin> roots_of_unity(size_t count) {
  std::vector<Bin> roots(count);
  for (size_t k = 0; k < count; ++k) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(count);
    roots[k] = {static_cast<float>(std::cos(angle)), static_cast<float>(-std::sin(angle))};
  }
  return roots;
}

}  // namespace

DeviceStft::DeviceStft(TrainingBackend& backend, std::span<const float> window, int hop)
    : backend_(backend), hop_(hop), window_(backend, window), roots_(backend, roots_of_unity(window.size())) {}

StftJob DeviceStft::job(TensorView samples, TensorView spectra, float scale, float edge_scale,
                        const int* is_used) const {
  const auto size = static_cast<int>(window_.size());
  const int frames = spectra.rows / samples.rows;
  require_shape(spectra, samples.rows * frames, size + 2, "a batch of spectra");
  return {frames, size, hop_, window_.data(), roots_.data(), samples, spectra, scale, edge_scale, is_used};
}

void DeviceStft::analyse(TensorView samples, TensorView spectra, const int* is_used) const {
  backend_.analyse(job(samples, spectra, 1, 1, is_used));
}

void DeviceStft::synthesise(TensorView spectra, TensorView samples, const int* is_used) const {
  backend_.synthesise(job(samples, spectra, 1 / frame(), 1, is_used));
}

// Each transform is the other's transpose, but that synthesis counts every bin twice for its mirror image, and the
// first and the last bin have none.

void DeviceStft::analyse_backward(TensorView by_spectra, TensorView by_samples, bool adds) const {
  StftJob transposed = job(by_samples, by_spectra, 0.5F, 2);
  transposed.adds = adds;
  backend_.synthesise(transposed);
}

void DeviceStft::synthesise_backward(TensorView by_samples, TensorView by_spectra) const {
  backend_.analyse(job(by_samples, by_spectra, 2 / frame(), 0.5F));
}

}  // namespace quell
