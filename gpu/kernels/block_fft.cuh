#pragma once

#include "features/band_formulas.h"

namespace quell::gpu {

/// The Fourier transform of 2 * `size` real samples by one block, in its dynamic shared memory, so that windowing and
/// filtering cost no trip to global memory. Pairs of samples are transformed as complex values, by Stockham's passes.
class BlockFft {
 public:
  static size_t shared_bytes(int size) { return 2 * size * sizeof(Bin); }

  /// `roots` has exp(-pi i k / size) for each k below 2 * size.
  __device__ BlockFft(int size, const Bin* roots) : size_(size), roots_(roots) {
    extern __shared__ Bin shared_bins[];
    values_ = shared_bins;
    spare_ = shared_bins + size;
  }

  /// `sample(i)` gives the `i`th sample. All threads call this, and may then call `bin`.
  template <class Sample>
  __device__ void forward(Sample sample) {
#pragma unroll 4
    for (int i = threadIdx.x; i < size_; i += blockDim.x) values_[i] = {sample(2 * i), sample(2 * i + 1)};
    transform();
  }

  /// `k` is at most `size`.
  __device__ Bin bin(int k) const {
    const Bin own = values_[k == size_ ? 0 : k];
    const Bin mirrored = values_[k == 0 ? 0 : size_ - k].conjugate();
    return (own + mirrored + turned((own - mirrored) * roots_[k])) * 0.5F;
  }

  /// `bin(k)` gives one of `size` + 1 bins. All threads call this, and may then call `sample`.
  template <class Spectrum>
  __device__ void inverse(Spectrum bin) {
#pragma unroll 4
    for (int k = threadIdx.x; k < size_; k += blockDim.x) {
      const Bin own = bin(k).conjugate();
      const Bin mirrored = bin(size_ - k);
      values_[k] = own + mirrored + turned((own - mirrored) * roots_[k]);
    }
    transform();
  }

  /// Multiplied by the number of samples.
  __device__ float sample(int i) const { return i % 2 == 0 ? values_[i / 2].real : -values_[i / 2].imag; }

 private:
  /// Times -i.
  __device__ static Bin turned(Bin value) { return {value.imag, -value.real}; }

  /// Each pass joins transforms of `done` points into longer ones, of which `left` then remain.
  __device__ void transform() {
    __syncthreads();
#pragma unroll 6
    for (int done = 1, left = size_; left > 1;) {
      if (left % 4 == 0) {
        left /= 4;
        join_fours(done, left);
        done *= 4;
      } else if (left == 3) {
        left = 1;
        join_last_threes();
      } else {
        int radix = 2;
        while (left % radix != 0) ++radix;
        left /= radix;
        join(radix, done, left);
        done *= radix;
      }
      __syncthreads();
      Bin* const written = spare_;
      spare_ = values_;
      values_ = written;
    }
  }

  /// These passes come first, so `done` is a power of two.
  __device__ void join_fours(int done, int left) const {
    const int quarter = size_ / 4;
    for (int j = threadIdx.x; j < quarter; j += blockDim.x) {
      const int k = j & (done - 1);
      const Bin root = roots_[2 * k * left];
      const Bin square = root * root;
      const Bin a = values_[j];
      const Bin b = values_[j + quarter] * root;
      const Bin c = values_[j + 2 * quarter] * square;
      const Bin d = values_[j + 3 * quarter] * (square * root);
      Bin* const to = spare_ + 4 * (j - k) + k;
      to[0] = a + c + (b + d);
      to[done] = a - c + turned(b - d);
      to[2 * done] = a + c - (b + d);
      to[3 * done] = a - c - turned(b - d);
    }
  }

  __device__ void join_last_threes() const {
    constexpr float kSine = 0.8660254F;
    const int third = size_ / 3;
    for (int k = threadIdx.x; k < third; k += blockDim.x) {
      const Bin root = roots_[2 * k];
      const Bin a = values_[k];
      const Bin b = values_[k + third] * root;
      const Bin c = values_[k + 2 * third] * (root * root);
      spare_[k] = a + (b + c);
      spare_[k + third] = a - (b + c) * 0.5F + turned(b - c) * kSine;
      spare_[k + 2 * third] = a - (b + c) * 0.5F - turned(b - c) * kSine;
    }
  }

  __device__ void join(int radix, int done, int left) const {
    for (int to = threadIdx.x; to < size_; to += blockDim.x) {
      const int k = to % (done * radix);
      const int from = to / (done * radix) * done + k % done;
      Bin sum;
      for (int r = 0; r < radix; ++r) sum = sum + values_[from + r * done * left] * roots_[2 * (r * k * left % size_)];
      spare_[to] = sum;
    }
  }

  int size_;
  const Bin* roots_;
  Bin* values_;
  Bin* spare_;
};

}  // namespace quell::gpu
