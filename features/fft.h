#pragma once

#include <complex>
#include <memory>
#include <span>

struct kiss_fftr_state;

namespace quell {

using Complex = std::complex<float>;
struct VectorFft;

/// The discrete Fourier transform between `size` real samples and `size` / 2 + 1 bins. One thread uses it at a time.
class RealFft {
 public:
  /// `size` is even.
  explicit RealFft(int size);
  ~RealFft();
  RealFft(RealFft&& other) noexcept;
  RealFft& operator=(RealFft&& other) noexcept;

  /// The first even size from `size` on that has only small prime factors.
  static int next_fast_size(int size);

  void forward(std::span<const float> samples, std::span<Complex> spectrum);
  /// Gives the samples multiplied by `size`.
  void inverse(std::span<const Complex> spectrum, std::span<float> samples);

 private:
  using Plan = std::unique_ptr<kiss_fftr_state, void (*)(void*)>;
  static Plan make_plan(int size, bool inverse);

  std::unique_ptr<VectorFft> vector_;                           ///< For the sizes that it takes.
  Plan forward_{nullptr, nullptr}, inverse_{nullptr, nullptr};  ///< KissFFT, for the rest.
};

}  // namespace quell
