// VectorFft's transforms, compiled for each instruction set. The compiler vectorises the plain loops.

#include <algorithm>
#include <array>

#include "features/vector_fft.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/vector_fft_kernels.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quell::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;

struct Parts {
  Parts(VectorFft::Planes& planes)
      : real(VectorFft::Planes::floats(planes.real)), imag(VectorFft::Planes::floats(planes.imag)) {}
  float* HWY_RESTRICT real;
  float* HWY_RESTRICT imag;
};

/// Each input and output of a butterfly is a run of `run` values.
template <int Radix>
void run_pass(const VectorFft::Pass& pass, size_t run, Parts from, Parts to) {
  const Floats tag;
  const size_t count = pass.butterflies.size() / Radix / Radix;
  for (size_t butterfly = 0; butterfly < count; ++butterfly) {
    const Complex* factors = &pass.butterflies[butterfly * Radix * Radix];
    for (size_t i = 0; i < run; i += hn::Lanes(tag)) {
      hn::Vec<Floats> real[Radix];
      hn::Vec<Floats> imag[Radix];
      for (int input = 0; input < Radix; ++input) {
        real[input] = hn::LoadU(tag, from.real + (input * count + butterfly) * run + i);
        imag[input] = hn::LoadU(tag, from.imag + (input * count + butterfly) * run + i);
      }
      HWY_UNROLL(5)
      for (int output = 0; output < Radix; ++output) {
        auto real_sum = hn::Zero(tag);
        auto imag_sum = hn::Zero(tag);
        for (int input = 0; input < Radix; ++input) {
          if (output == 0) {  // Its factors are all 1.
            real_sum += real[input];
            imag_sum += imag[input];
            continue;
          }
          const auto cosine = hn::Set(tag, factors[output * Radix + input].real());
          const auto sine = hn::Set(tag, factors[output * Radix + input].imag());
          real_sum = hn::NegMulAdd(imag[input], sine, hn::MulAdd(real[input], cosine, real_sum));
          imag_sum = hn::MulAdd(real[input], sine, hn::MulAdd(imag[input], cosine, imag_sum));
        }
        hn::StoreU(real_sum, tag, to.real + (butterfly * Radix + output) * run + i);
        hn::StoreU(imag_sum, tag, to.imag + (butterfly * Radix + output) * run + i);
      }
    }
  }
}

void transform_columns(const VectorFft::Grid& grid, VectorFft& fft) {
  constexpr std::array kPasses{run_pass<2>, run_pass<3>, run_pass<4>, run_pass<5>};
  size_t run = grid.stride;
  for (const VectorFft::Pass& pass : grid.passes) {
    kPasses[pass.radix - 2](pass, run, fft.values, fft.spare);
    std::swap(fft.values, fft.spare);
    run *= pass.radix;
  }
}

/// Moves rows of `cols` values to another stride, through the spare planes. Padding becomes zero.
void restride(const VectorFft::Grid& grid, int from_stride, int to_stride, VectorFft& fft) {
  if (from_stride == to_stride) return;
  const Parts from(fft.values), to(fft.spare);
  for (const auto& [source, target] : {std::pair{from.real, to.real}, {from.imag, to.imag}}) {
    std::fill_n(target, grid.rows * to_stride, 0.0F);
    for (int row = 0; row < grid.rows; ++row)
      std::copy_n(source + row * from_stride, grid.cols, target + row * to_stride);
  }
  std::swap(fft.values, fft.spare);
}

/// In squares of one vector's lanes. Rows beyond the grid's count as zeros.
template <class Tag = Floats>
void transpose(const VectorFft::Grid& grid, const float* from, ptrdiff_t new_stride, float* to) {
  const Tag tag;
  constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag()));
  for (int row = 0; row < new_stride; row += kLanes) {
    for (int col = 0; col < grid.cols; col += kLanes) {
      std::array<hn::Vec<Tag>, kLanes> square;
      for (int i = 0; i < kLanes; ++i)
        square[i] = row + i < grid.rows ? hn::LoadU(tag, from + (row + i) * grid.stride + col) : hn::Zero(tag);
      if constexpr (kLanes > 1) {
        // Each round moves one bit of a value's place from its column to its row.
        HWY_UNROLL(4)
        for (int round = 1; round < kLanes; round *= 2) {
          const auto before = square;
          for (int i = 0; i < kLanes / 2; ++i) {
            square[i] = ConcatEven(tag, before[2 * i + 1], before[2 * i]);
            square[i + kLanes / 2] = ConcatOdd(tag, before[2 * i + 1], before[2 * i]);
          }
        }
      }
      for (int i = 0; i < std::min(kLanes, grid.cols - col); ++i)
        hn::StoreU(square[i], tag, to + (col + i) * new_stride + row);
    }
  }
}

void turn_and_transpose(const VectorFft::Grid& grid, ptrdiff_t new_stride, Parts twiddles, Parts from, Parts to) {
  for (int i = 0; i < grid.rows * grid.stride; ++i) {
    const float real = from.real[i];
    from.real[i] = real * twiddles.real[i] - from.imag[i] * twiddles.imag[i];
    from.imag[i] = real * twiddles.imag[i] + from.imag[i] * twiddles.real[i];
  }
  transpose(grid, from.real, new_stride, to.real);
  transpose(grid, from.imag, new_stride, to.imag);
}

/// The complex transform of `fft.values`, in their place.
void transform(VectorFft& fft) {
  restride(fft.first, fft.first.cols, fft.first.stride, fft);
  transform_columns(fft.first, fft);
  turn_and_transpose(fft.first, fft.second.stride, fft.twiddles, fft.values, fft.spare);
  std::swap(fft.values, fft.spare);
  transform_columns(fft.second, fft);
  restride(fft.second, fft.second.stride, fft.second.cols, fft);
}

/// Goes between the spectrum of the pairs and that of the samples, by combining each bin with its mirror image.
void unpack(int last, float scale, Parts factors, Parts from, Parts to) {
  for (int bin = 0; bin <= last; ++bin) {
    const float real = from.real[bin] - from.real[last - bin];
    const float imag = from.imag[bin] + from.imag[last - bin];
    to.real[bin] =
        scale * (from.real[bin] + from.real[last - bin] + factors.real[bin] * real - factors.imag[bin] * imag);
    to.imag[bin] =
        scale * (from.imag[bin] - from.imag[last - bin] + factors.real[bin] * imag + factors.imag[bin] * real);
  }
}

// Both conjugate the values if `sign` is -1.

void split(const float* pairs, int count, float sign, Parts to) {
  for (ptrdiff_t i = 0; i < count; ++i) {
    to.real[i] = pairs[2 * i];
    to.imag[i] = sign * pairs[2 * i + 1];
  }
}

void join(Parts from, int count, float sign, float* pairs) {
  for (ptrdiff_t i = 0; i < count; ++i) {
    pairs[2 * i] = from.real[i];
    pairs[2 * i + 1] = sign * from.imag[i];
  }
}

void forward_fft(VectorFft& fft, const float* samples, float* spectrum) {
  const int count = fft.first.rows * fft.first.cols;
  split(samples, count, 1, fft.values);
  transform(fft);
  const Parts pairs(fft.values);
  pairs.real[count] = pairs.real[0];
  pairs.imag[count] = pairs.imag[0];
  unpack(count, 0.5F, fft.unpacking, pairs, fft.spare);
  join(fft.spare, count + 1, 1, spectrum);
}

// The inverse is the forward transform between two conjugations.
void inverse_fft(VectorFft& fft, const float* spectrum, float* samples) {
  const int count = fft.first.rows * fft.first.cols;
  const Parts bins(fft.spare);
  split(spectrum, count + 1, -1, bins);
  bins.imag[0] = bins.imag[count] = 0;  // A real signal has no phase at either end.
  unpack(count, 1, fft.unpacking, bins, fft.values);
  transform(fft);
  join(fft.values, count, -1, samples);
}

}  // namespace quell::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell {

HWY_EXPORT(forward_fft);
HWY_EXPORT(inverse_fft);

void VectorFft::forward(std::span<const float> samples, std::span<Complex> spectrum) {
  HWY_DYNAMIC_DISPATCH(forward_fft)(*this, samples.data(), reinterpret_cast<float*>(spectrum.data()));
}

void VectorFft::inverse(std::span<const Complex> spectrum, std::span<float> samples) {
  HWY_DYNAMIC_DISPATCH(inverse_fft)(*this, reinterpret_cast<const float*>(spectrum.data()), samples.data());
}

}  // namespace quell
#endif
