#include "base/random.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace quell {
namespace {

TEST(Random, PhiloxGivesThePublishedAnswerForZeros) {
  const RandomBlock bits = philox({0, 0, 0, 0}, 0);
  EXPECT_EQ((std::vector{bits.x, bits.y, bits.z, bits.w}),
            (std::vector<uint32_t>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST(Random, EachArgumentGivesAnotherSequence) {
  const uint64_t first = Random(1, RandomUse::weights, 0).bits();
  EXPECT_EQ(Random(1, RandomUse::weights, 0).bits(), first);
  EXPECT_NE(Random(2, RandomUse::weights, 0).bits(), first);
  EXPECT_NE(Random(1, RandomUse::mixing, 0).bits(), first);
  EXPECT_NE(Random(1, RandomUse::weights, uint64_t{1} << 32).bits(), first);
}

TEST(Random, NormalsHaveZeroMeanAndUnitVariance) {
  constexpr int kCount = 100000;
  Random random(3, RandomUse::weights);
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kCount; ++i) {
    const double value = random.normal();
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / kCount, 0, 0.02);
  EXPECT_NEAR(squares / kCount, 1, 0.02);
}

TEST(Random, ShuffleMovesItemsAndLosesNone) {
  std::vector<int> sorted(1000);
  std::iota(sorted.begin(), sorted.end(), 0);
  std::vector<int> items = sorted;
  Random(4, RandomUse::sample_order).shuffle(std::span(items));
  EXPECT_NE(items, sorted);
  std::ranges::sort(items);
  EXPECT_EQ(items, sorted);
}

}  // namespace
}  // namespace quell
