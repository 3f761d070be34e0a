#include "features/exp_and_log.h"

#include <gtest/gtest.h>

namespace quell {
namespace {

TEST(ExpAndLog, MatchFloat64OverTheirWholeRange) {
  for (int step = -87000; step <= 87000; step += 7) {
    const float x = static_cast<float>(step) / 1000, power = std::exp(x);
    ASSERT_NEAR(exp_of(x) / std::exp(double{x}), 1, 3e-7) << x;
    ASSERT_NEAR(log_of(power), std::log(double{power}), 3e-7 * std::abs(x)) << x;
  }
}

TEST(ExpAndLog, SaturateAndPassOnNaN) {
  for (const float large : {88.0F, 1e9F, INFINITY}) {
    EXPECT_EQ(exp_of(large), exp_of(87));
    EXPECT_EQ(exp_of(-large), exp_of(-87));
  }
  EXPECT_TRUE(std::isnan(exp_of(NAN)));
  EXPECT_TRUE(std::isnan(log_of(NAN)));
  EXPECT_TRUE(std::isnan(raised(-NAN, 0.3F)));
}

}  // namespace
}  // namespace quell
