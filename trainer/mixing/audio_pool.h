#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nnet/buffer.h"

namespace quell {

/// A recording as the pool holds it, at half the size of floats.
using Take = std::vector<int16_t>;

/// Each sample times `gain`, which must keep it within 16 bits.
Take to_take(std::span<const float> samples, float gain);
/// At full scale. Empty if it is silent.
Take peaked_take(std::span<const float> samples);
/// At the same power as any other, if its peaks allow, and without its digital silence. Empty if that is all it has.
Take levelled_take(std::span<const float> samples);
/// At most `longest` samples of a room impulse response, from its onset on. Empty if it is silent.
Take aligned_response(std::span<const float> samples, int64_t longest);

/// The audio that clips are cut from, on a device. Plans name its samples by 64-bit offsets.
using AudioPool = Buffer<int16_t>;

}  // namespace quell
