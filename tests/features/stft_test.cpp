#include "features/stft.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "base/random.h"
#include "features/log_spectra.h"
#include "features/normaliser.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

std::vector<float> round_trip(std::span<const float> samples, const Framing& framing) {
  return filtered(samples, framing, [](int64_t /*frame*/, int /*bin*/) { return 1.0F; });
}

TEST(Stft, RoundTripsAnyLengthWithAnyFraming) {
  Random random(1, RandomUse::synthetic_data);
  for (int trial = 0; trial < 60; ++trial) {
    Framing framing{.frame = 2 * static_cast<int>(8 + random.below(300)),
                    .window = trial % 2 == 0 ? WindowShape::hamming : WindowShape::sqrt_hann};
    framing.hop = framing.frame / static_cast<int>(2 + random.below(3));
    const auto samples = white_noise(trial < 4 ? 1 : 1 + random.below(3000), 0.3, trial);
    EXPECT_LT(max_difference(round_trip(samples, framing), samples), 1e-5) << framing.frame << " by " << framing.hop;
  }
}

TEST(Stft, StandardFramesLast32Milliseconds) {
  EXPECT_EQ(Framing::standard(8000).frame, 256);
  EXPECT_EQ(Framing::standard(16000).bins(), 257);
  EXPECT_EQ(Framing::standard(48000).hop, 768);
  for (int rate = 1000; rate <= 192000; rate += 75) {
    const double seconds = 1.0 * Framing::standard(rate).frame / rate;
    ASSERT_TRUE(seconds > 0.027 && seconds < 0.033) << seconds << " at " << rate;
  }
}

TEST(LogSpectra, MatchAFloat64TransformOnThe16BitScale) {
  using std::numbers::pi;
  const Framing framing = Framing::standard(8000);
  const auto samples = white_noise(1000, 0.1, 2);
  const Matrix spectra = log_power_spectra(samples, framing);
  ASSERT_EQ(spectra.rows(), 9);
  for (int bin = 0; bin < framing.bins(); ++bin) {
    std::complex<double> sum;
    for (int i = 0; i < 256; ++i) {  // Frame 3 holds samples 256 to 511.
      sum += 32768.0 * samples[256 + i] * (0.54 - 0.46 * std::cos(2 * pi * i / 255)) *
             std::polar(1.0, -2 * pi * bin * i / 256);
    }
    EXPECT_NEAR(spectra(3, bin), std::log(std::norm(sum)), 1e-3) << bin;
  }
}

TEST(LogSpectra, OfSilenceAreTheFloor) {
  const Matrix spectra = log_power_spectra(std::vector<float>(300), Framing());
  EXPECT_LT(max_difference(spectra.values(), Matrix(3, 257, std::log(0.01F)).values()), 1e-6);
}

TEST(Normaliser, GivesZeroMeanAndUnitVarianceAndLeavesAConstantColumnFinite) {
  Matrix frames(2, 2, 7);
  frames(0, 0) = 1;
  frames(1, 0) = 5;
  ColumnMoments moments(2);
  moments.add(frames);
  const Normaliser normaliser = moments.normaliser();
  normaliser.apply(frames);
  EXPECT_EQ(max_difference(frames.values(), std::vector<float>{-1, 0, 1, 0}), 0);
  normaliser.undo(frames.row(1));
  EXPECT_EQ(max_difference(frames.row(1), std::vector<float>{5, 7}), 0);
}

}  // namespace
}  // namespace quell
