#include "features/fft.h"

#include <kiss_fftr.h>

#include <cstdlib>

#include "base/error.h"
#include "features/vector_fft.h"

namespace quell {

RealFft::RealFft(int size) {
  if (VectorFft::takes(size)) {
    vector_ = std::make_unique<VectorFft>(size);
  } else {
    forward_ = make_plan(size, false);
    inverse_ = make_plan(size, true);
  }
}

RealFft::~RealFft() = default;
RealFft::RealFft(RealFft&& other) noexcept = default;
RealFft& RealFft::operator=(RealFft&& other) noexcept = default;

RealFft::Plan RealFft::make_plan(int size, bool inverse) {
  Plan plan(kiss_fftr_alloc(size, inverse ? 1 : 0, nullptr, nullptr), std::free);
  if (!plan) throw Error("cannot plan an FFT of {} samples", size);
  return plan;
}

int RealFft::next_fast_size(int size) { return kiss_fftr_next_fast_size_real(size); }

void RealFft::forward(std::span<const float> samples, std::span<Complex> spectrum) {
  if (vector_) return vector_->forward(samples, spectrum);
  kiss_fftr(forward_.get(), samples.data(), reinterpret_cast<kiss_fft_cpx*>(spectrum.data()));
}

void RealFft::inverse(std::span<const Complex> spectrum, std::span<float> samples) {
  if (vector_) return vector_->inverse(spectrum, samples);
  kiss_fftri(inverse_.get(), reinterpret_cast<const kiss_fft_cpx*>(spectrum.data()), samples.data());
}

}  // namespace quell
