#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/matrix.h"
#include "features/framing.h"

namespace quell {

class Backend;
class Denoiser;

std::vector<float> white_noise(int64_t samples, double deviation, uint64_t seed);

/// Something like speech: syllables of harmonics on a moving pitch, with pauses, after 150 ms of silence.
std::vector<float> synthetic_speech(int64_t samples, int rate, uint64_t seed);

std::vector<float> sum_of(std::span<const float> first, std::span<const float> second);

/// A whole recording with a gain on each bin of each frame.
std::vector<float> filtered(std::span<const float> samples, const Framing& framing,
                            FunctionRef<float(int64_t frame, int bin)> gain);

/// A whole recording of one channel at another rate.
std::vector<float> resample(std::span<const float> samples, int from_rate, int to_rate);

/// A whole recording through a new stream of the enhancer.
std::vector<float> enhanced(const Denoiser& denoiser, Backend& backend, std::span<const float> samples, int rate,
                            int channels = 1);

/// Normally distributed values.
Matrix random_matrix(int64_t rows, int cols, uint64_t seed, double deviation = 1);

/// The largest difference between two arrays; infinite if their sizes differ or one holds a NaN.
double max_difference(std::span<const float> first, std::span<const float> second);

}  // namespace quell
