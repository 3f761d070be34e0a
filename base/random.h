#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "base/host_device.h"

namespace quell {

/// Keeps the users of one seed independent of each other. The numbers are part of every seeded result.
enum class RandomUse : uint32_t {
  weights = 0,
  sample_order = 1,
  dropout = 2,
  mixing = 3,
  synthetic_data = 4,
  unit_states = 5,
  shards = 6,
};

/// The 128 bits that go into, or come out of, one call of Philox.
struct RandomBlock {
  uint32_t x, y, z, w;
};

/// Names one block of random bits: the `position`th for `item` (a layer, say) at `index` (a step, say).
/// `item` has 16 bits and `index` 40.
QUELL_HOST_DEVICE constexpr RandomBlock random_counter(RandomUse use, uint32_t item, uint64_t index,
                                                       uint64_t position) {
  return {static_cast<uint32_t>(position), static_cast<uint32_t>(position >> 32), static_cast<uint32_t>(index),
          static_cast<uint32_t>(use) << 24 | item << 8 | static_cast<uint32_t>(index >> 32)};
}

/// Philox4x32-10, which gives the same bits here as cuRAND does on the GPU.
RandomBlock philox(RandomBlock counter, uint64_t seed);

/// A sequence of random numbers that depends on its arguments alone, whatever the thread or standard library.
class Random {
 public:
  Random(uint64_t seed, RandomUse use, uint64_t index = 0) : seed_(seed), use_(use), index_(index) {}

  uint64_t bits();
  /// One of 0 to `count` - 1.
  int64_t below(int64_t count);
  double uniform(double low = 0, double high = 1);
  double normal();

  template <class T>
  void shuffle(std::span<T> items) {
    for (auto left = static_cast<int64_t>(items.size()); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  uint64_t seed_;
  RandomUse use_;
  uint64_t index_;
  uint64_t drawn_ = 0;
  RandomBlock block_{};
};

}  // namespace quell
