#pragma once

#include <span>

#include "features/framing.h"
#include "nnet/buffer.h"
#include "trainer/training_backend.h"

namespace quell {

/// The short-time Fourier transform of whole clips on a device, framed as Framing says. Samples have a row for each
/// clip, and spectra one for each frame of each clip. Synthesis needs half overlap, and uses the same window.
class DeviceStft {
 public:
  DeviceStft(TrainingBackend& backend, std::span<const float> window, int hop);
  DeviceStft(TrainingBackend& backend, const Framing& framing)
      : DeviceStft(backend, framing.analysis_window(), framing.hop) {}

  /// Clips whose flag in `is_used` is 0 are passed over.
  void analyse(TensorView samples, TensorView spectra, const int* is_used = nullptr) const;
  void synthesise(TensorView spectra, TensorView samples, const int* is_used = nullptr) const;

  // These take a loss's gradient back through the two.
  void analyse_backward(TensorView by_spectra, TensorView by_samples, bool adds) const;
  void synthesise_backward(TensorView by_samples, TensorView by_spectra) const;

 private:
  StftJob job(TensorView samples, TensorView spectra, float scale, float edge_scale,
              const int* is_used = nullptr) const;
  float frame() const { return static_cast<float>(window_.size()); }

  TrainingBackend& backend_;
  int hop_;
  Buffer<float> window_;
  Buffer<Bin> roots_;
};

}  // namespace quell
