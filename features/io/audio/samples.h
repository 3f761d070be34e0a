#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "features/io/audio_format.h"

namespace quell {

int bytes_of(SampleType type);

inline bool is_floating(SampleType type) { return type == SampleType::float32 || type == SampleType::float64; }

/// The nearest step of an integer of up to 32 `bits`. The scale is a power of two, as in reading, so that a sample
/// that was read is written unchanged.
inline int32_t quantise(float sample, int bits) {
  const auto scale = static_cast<double>(int64_t{1} << (bits - 1));
  const double steps = std::clamp(sample * scale, -scale, scale - 1);
  return static_cast<int32_t>(steps + (steps < 0 ? -0.5 : 0.5));
}

/// Fills `samples` from bytes as WAV stores them: little-endian, and unsigned where a sample has 8 bits.
void decode_samples(std::string_view bytes, SampleType type, std::span<float> samples);
/// The reverse, which replaces the contents of `bytes`.
void encode_samples(std::span<const float> samples, SampleType type, std::string& bytes);

/// Replaces each NaN and infinity by zero, and counts them.
int64_t zero_non_finite(std::span<float> samples);
/// Limits the samples to full scale, and counts those that were beyond it.
int64_t clip(std::span<float> samples);

}  // namespace quell
