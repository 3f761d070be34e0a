#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/matrix.h"

namespace quell {

std::vector<float> white_noise(int64_t samples, double deviation, uint64_t seed);

/// Something like speech: syllables of harmonics on a moving pitch, with pauses, after 150 ms of silence.
std::vector<float> synthetic_speech(int64_t samples, int rate, uint64_t seed);

std::vector<float> sum_of(std::span<const float> first, std::span<const float> second);

/// Normally distributed values.
Matrix random_matrix(int64_t rows, int cols, uint64_t seed, double deviation = 1);

/// The largest difference between two arrays; infinite if their sizes differ or one holds a NaN.
double max_difference(std::span<const float> first, std::span<const float> second);

}  // namespace quell
