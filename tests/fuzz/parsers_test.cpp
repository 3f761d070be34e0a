#include "tests/fuzz/parsers.h"

#include "tests/support/damage.h"
#include "tests/support/errors.h"

namespace quell {
namespace {

class Parsers : public testing::TestWithParam<size_t> {
 protected:
  const Parser& parser = parsers()[GetParam()];
};

TEST_P(Parsers, TakeTheirSeeds) {
  for (const std::string& seed : parser.seeds()) EXPECT_NO_THROW(parser.parse(seed)) << testing::PrintToString(seed);
}

TEST_P(Parsers, AnswerDamageWithAnErrorOrASoundResult) {
  constexpr int kTrials = 1500;
  const std::vector<std::string> seeds = parser.seeds();
  int refusals = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    SCOPED_TRACE(trial);
    Random random(trial, RandomUse::synthetic_data);
    try {
      parser.parse(damaged(seeds[trial % seeds.size()], random));
    } catch (const Error&) {
      ++refusals;
    }
  }
  // Some damage must get through, or a checksum would be keeping it from the code behind.
  EXPECT_THAT(refusals, testing::AllOf(testing::Gt(kTrials / 5), testing::Lt(kTrials - 10)));
}

INSTANTIATE_TEST_SUITE_P(Of, Parsers, testing::Range<size_t>(0, parsers().size()),
                         [](const auto& choice) { return std::string(parsers()[choice.param].name); });

}  // namespace
}  // namespace quell
