#include "base/random.h"

#include <Random123/philox.h>

#include <cmath>
#include <numbers>

namespace quell {

RandomBlock philox(RandomBlock counter, uint64_t seed) {
  const r123::Philox4x32::key_type key = {{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)}};
  const auto bits = r123::Philox4x32{}({{counter.x, counter.y, counter.z, counter.w}}, key);
  return {bits[0], bits[1], bits[2], bits[3]};
}

uint64_t Random::bits() {
  const bool first_half = drawn_ % 2 == 0;
  if (first_half) block_ = philox(random_counter(use_, 0, index_, drawn_ / 2), seed_);
  ++drawn_;
  return first_half ? uint64_t{block_.x} << 32 | block_.y : uint64_t{block_.z} << 32 | block_.w;
}

// The remainder's bias is under count / 2^64.
int64_t Random::below(int64_t count) { return static_cast<int64_t>(bits() % count); }

double Random::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace quell
