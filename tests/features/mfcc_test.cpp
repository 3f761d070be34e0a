#include "features/mfcc.h"

#include <gtest/gtest.h>

#include <numbers>

#include "tests/support/reference.h"

namespace quell {
namespace {

TEST(MelCepstrum, PutsAToneInItsFilterAndTheLevelInTheFirstCoefficient) {
  constexpr int kCount = 20;
  Matrix spectra(2, 257, 5);
  spectra(0, 32) = 25;  // 1,000 Hz is 1,000 mel, and the filters' centres are 2,840 / 21 mel apart.
  for (int bin = 0; bin < 257; ++bin) spectra(1, bin) = spectra(0, bin) + 3;
  const Reference cepstra = reference_of(MelCepstrum(Framing(), kCount).of(spectra));
  EXPECT_NEAR(cepstra(1, 0) - cepstra(0, 0), 3 * std::sqrt(kCount), 1e-4);
  EXPECT_LT((cepstra.row(1) - cepstra.row(0)).tail(kCount - 1).abs().maxCoeff(), 1e-4);
  const auto band = [&](int filter) {
    double sum = cepstra(0, 0) / std::numbers::sqrt2;
    for (int order = 1; order < kCount; ++order)
      sum += cepstra(0, order) * std::cos(std::numbers::pi * order * (filter + 0.5) / kCount);
    return sum * std::sqrt(2.0 / kCount);
  };
  EXPECT_NEAR(band(6), 25 + std::log(8 - 1000 * 21 / 2840.0), 2e-3);
  EXPECT_NEAR(band(7), 25 + std::log(1000 * 21 / 2840.0 - 7), 2e-3);
  EXPECT_LT(band(8), 10);
}

}  // namespace
}  // namespace quell
