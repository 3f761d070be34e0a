#pragma once

#include <algorithm>

#include "gpu/kernels/small_dft.cuh"

// Complex Fourier transforms in shared memory by Stockham's passes, each of which joins transforms of `done` points
// into longer ones. A row of a block's threads does one transform, and all rows keep in step.
//
// `roots` has exp(-pi i k / size) for each k below 2 * size, and `input(i)` gives a point. `run` returns where the
// result is in `memory`, which has room for twice the points. A barrier must come before the next run.

namespace quell::gpu {

/// For the usual sizes, in two or three passes whose butterflies are in registers. The first radix is 8 or 16.
template <int... Radices>
struct FixedFft {
  static constexpr int kSize = (Radices * ...);
  static constexpr int kOwnPoints = std::min({Radices...});  ///< The most for each thread.

  __host__ __device__ static constexpr int size(int /*asked*/) { return kSize; }
  __host__ __device__ static constexpr int threads(int /*asked*/) { return kSize / kOwnPoints; }

  template <class Input>
  __device__ static const Bin* run(int /*asked*/, const Bin* roots, Bin* memory, const Input& input) {
    pass<1, Radices...>(roots, memory, input);
    return memory;
  }

 private:
  template <int Done, int Radix, int... Later, class Input>
  __device__ static void pass(const Bin* roots, Bin* memory, const Input& input) {
    constexpr unsigned kButterflies = kSize / Radix;
    // Where a thread's results lie close together, gaps keep the threads in different banks.
    constexpr bool kHasGaps = Done < 16 && sizeof...(Later) > 0;
    constexpr unsigned kRun = Done == 1 ? 16 : Done * Radix;
    const auto place = [](unsigned index) { return index + (kHasGaps ? index / kRun * Done : 0); };

    const unsigned own = threadIdx.x;
    Bin values[Radix];
    if (own < kButterflies) {
#pragma unroll
      for (int r = 0; r < Radix; ++r) values[r] = input(own + r * kButterflies);
      if constexpr (Done > 1) {
        Bin powers[Radix];
        powers[1] = roots[own % Done * (2 * kButterflies / Done)];
#pragma unroll
        for (int r = 1; r < Radix; ++r) {
          if (r > 1) powers[r] = powers[r / 2] * powers[r - r / 2];
          values[r] = values[r] * powers[r];
        }
      }
      small_dft(values);
    }
    if constexpr (Done > 1) __syncthreads();
    if (own < kButterflies) {
      Bin* const first = memory + place(own / Done * Done * Radix + own % Done);
#pragma unroll
      for (int r = 0; r < Radix; ++r) first[r * Done] = values[r];
    }
    __syncthreads();
    if constexpr (sizeof...(Later) > 0)
      pass<Done * Radix, Later...>(roots, memory, [&](unsigned index) { return memory[place(index)]; });
  }
};

/// For any size, with a pass for each of its factors.
struct AnyFft {
  static constexpr int kOwnPoints = 4;

  __host__ __device__ static int size(int asked) { return asked; }
  __host__ __device__ static int threads(int asked) { return (asked + 127) / 128 * 32; }

  template <class Input>
  __device__ static const Bin* run(int size, const Bin* roots, Bin* memory, const Input& input) {
    Bin* from = memory;
    for (int i = threadIdx.x; i < size; i += blockDim.x) from[i] = input(i);
    __syncthreads();
    for (int done = 1, radix = 0; done < size; done *= radix) {
      for (radix = size / done % 4 == 0 ? 4 : 2; size / done % radix != 0;) ++radix;
      const int left = size / done / radix;
      Bin* const to = from == memory ? memory + size : memory;
      for (int i = threadIdx.x; i < size; i += blockDim.x) {
        const int k = i % (done * radix);
        const Bin* terms = from + i / (done * radix) * done + k % done;
        Bin sum;
        for (int r = 0, root = 0; r < radix; ++r, root += k * left - (root + k * left < size ? 0 : size))
          sum = sum + terms[r * done * left] * roots[2 * root];
        to[i] = sum;
      }
      __syncthreads();
      from = to;
    }
    return from;
  }
};

}  // namespace quell::gpu
