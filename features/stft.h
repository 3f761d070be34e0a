#pragma once

#include <functional>
#include <span>
#include <vector>

#include "features/fft.h"
#include "features/framing.h"

namespace quell {

/// The short-time Fourier transform of single frames. It remembers none, so each thread may take any with its own.
class FrameTransform {
 public:
  explicit FrameTransform(const Framing& framing);

  void analyse(std::span<const float> frame, std::span<Complex> spectrum);
  /// Gives the frame's share of the signal: the shares of frames that overlap add up to it.
  void synthesise(std::span<const Complex> spectrum, std::span<float> frame);

 private:
  RealFft fft_;
  std::vector<float> analysis_window_, synthesis_window_, windowed_;
};

/// Calls `visit` with the index and the spectrum of each frame of a whole recording.
void for_each_spectrum(std::span<const float> samples, const Framing& framing,
                       const std::function<void(int64_t, std::span<const Complex>)>& visit);

}  // namespace quell
