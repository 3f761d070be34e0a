#pragma once

#include <functional>
#include <span>
#include <vector>

#include "features/fft.h"
#include "features/framing.h"

namespace quell {

/// The short-time Fourier transform of one channel, a hop at a time.
class Analyser {
 public:
  explicit Analyser(const Framing& framing);

  /// Takes the next hop of samples and gives the spectrum of the frame that it ends. A short hop is filled with zeros.
  void analyse(std::span<const float> samples, std::span<Complex> spectrum);

 private:
  int hop_;
  RealFft fft_;
  std::vector<float> window_, frame_, windowed_;
};

/// The inverse of Analyser, by overlap-add. Its output trails the analyser's input by `Framing::overlap` samples.
class Synthesiser {
 public:
  explicit Synthesiser(const Framing& framing);

  /// Takes the next spectrum and gives the hop of samples that it completes.
  void synthesise(std::span<const Complex> spectrum, std::span<float> samples);

 private:
  int hop_;
  RealFft fft_;
  std::vector<float> window_, frame_, sum_;
};

/// Calls `visit` with the index and the spectrum of each frame of a whole recording.
void for_each_spectrum(std::span<const float> samples, const Framing& framing,
                       const std::function<void(int64_t, std::span<const Complex>)>& visit);

}  // namespace quell
