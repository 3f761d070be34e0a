#pragma once

#include "features/band_formulas.h"

namespace quell::gpu {

/// Times -i.
__device__ inline Bin turned(Bin value) { return {value.imag, -value.real}; }

/// Times exp(-2 pi i `step` / 48), for a step under 24 that the compiler knows.
__device__ inline Bin rotated(Bin value, int step) {
  constexpr int kQuarter = 12;
  constexpr float kCosines[kQuarter + 1] = {1,
                                            0.99144486F,
                                            0.96592583F,
                                            0.92387953F,
                                            0.86602540F,
                                            0.79335334F,
                                            0.70710678F,
                                            0.60876143F,
                                            0.5F,
                                            0.38268343F,
                                            0.25881905F,
                                            0.13052619F,
                                            0};
  if (step >= kQuarter) value = turned(value);
  step %= kQuarter;
  return step == 0 ? value : value * Bin{kCosines[step], -kCosines[kQuarter - step]};
}

/// The Fourier transform of a few values in registers. `Count` divides 48.
template <int Count>
__device__ void small_dft(Bin (&values)[Count]) {
  if constexpr (Count == 3) {
    constexpr float kSine = 0.8660254F;
    const Bin middle = values[0] - (values[1] + values[2]) * 0.5F;
    const Bin side = turned(values[1] - values[2]) * kSine;
    values[0] = values[0] + (values[1] + values[2]);
    values[1] = middle + side;
    values[2] = middle - side;
  } else if constexpr (Count > 1) {
    Bin even[Count / 2], odd[Count / 2];
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) even[i] = values[2 * i], odd[i] = values[2 * i + 1];
    small_dft(even);
    small_dft(odd);
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) {
      const Bin term = rotated(odd[i], 48 / Count * i);
      values[i] = even[i] + term;
      values[i + Count / 2] = even[i] - term;
    }
  }
}

}  // namespace quell::gpu
