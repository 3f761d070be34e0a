#include <algorithm>
#include <cmath>
#include <limits>

#include "score/measures/alignment.h"
#include "score/measures/distortion.h"
#include "score/measures/scores.h"
#include "score/measures/stoi.h"
#include "score/statistics.h"
#include "tests/support/errors.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

std::vector<float> scaled(std::vector<float> samples, float gain, float offset = 0) {
  for (float& sample : samples) sample = gain * sample + offset;
  return samples;
}

TEST(Metrics, IntelligibilityAgreesWithPystoiAtEachRate) {
  struct Case {
    int rate;
    double stoi, estoi;  // From pystoi 0.4.1, given the same samples.
  };
  const std::vector<Case> cases = {
      {8000, 0.764648, 0.396456},  {10000, 0.798506, 0.516847}, {16000, 0.810975, 0.504252},
      {44100, 0.856964, 0.620037}, {48000, 0.865729, 0.638011},
  };
  for (const auto& [rate, stoi, estoi] : cases) {
    const auto clean = synthetic_speech(2 * rate, rate, 1);
    const auto scores = intelligibility(clean, sum_of(clean, white_noise(2 * rate, 0.05, 2)), rate);
    EXPECT_NEAR(scores.stoi, stoi, 1e-4) << rate;
    EXPECT_NEAR(scores.estoi, estoi, 1e-4) << rate;
  }
}

TEST(Metrics, GiveAPerfectCopyTheBestScores) {
  const auto clean = synthetic_speech(16000, 16000, 1);
  EXPECT_THAT(score_signal(clean, clean, 16000),
              testing::Pointwise(testing::DoubleNear(1e-9), Scores{1, 1, 100, 35, 0}));
}

TEST(Metrics, SiSdrIgnoresScaleAndOffset) {
  std::vector<float> clean(1000), error(1000);
  for (int i = 0; i < 1000; ++i) {
    clean[i] = i % 2 == 0 ? 1 : -1;
    error[i] = i % 4 < 2 ? 0.1F : -0.1F;  // Orthogonal to the clean signal, and 20 dB under it.
  }
  EXPECT_NEAR(si_sdr(clean, scaled(sum_of(clean, error), -0.3F, 0.2F)), 20, 1e-4);
  EXPECT_EQ(si_sdr(clean, error), -100);
}

TEST(Metrics, SegmentalSnrAndSpectralDistanceFollowAKnownGain) {
  const auto clean = white_noise(16000, 0.1, 1);
  EXPECT_NEAR(segmental_snr(clean, scaled(clean, 0.9F), 16000), 20, 1e-3);
  EXPECT_EQ(segmental_snr(clean, scaled(clean, 10), 16000), -10);
  // A few bins lie under the floor.
  EXPECT_NEAR(log_spectral_distance(clean, scaled(clean, 2), 16000), 20 * std::log10(2), 0.01);

  auto with_pause = clean;
  with_pause.resize(160000);
  const auto with_faint_noise = sum_of(with_pause, white_noise(160000, 1e-5, 2));
  EXPECT_NEAR(segmental_snr(with_pause, with_faint_noise, 16000), 0.1 * 35 + 0.9 * -10, 0.1);
  EXPECT_LT(log_spectral_distance(with_pause, with_faint_noise, 16000), 0.01);
}

TEST(Metrics, FindAShiftInTimeAndNoneInMereNoise) {
  const auto clean = synthetic_speech(32000, 16000, 3);
  for (const int shift : {0, 1, -1, 37, -256, 4000}) {
    for (const double noise : {0.001, 0.1}) {
      auto moved = clean;
      std::ranges::rotate(moved, shift > 0 ? moved.end() - shift : moved.begin() - shift);
      EXPECT_EQ(find_alignment(clean, sum_of(moved, white_noise(32000, noise, 4)), 16000).lag, shift) << noise;
    }
  }
  const Alignment noise = find_alignment(clean, white_noise(32000, 0.1, 5), 16000);
  EXPECT_TRUE(noise.lag == 0 && !noise.is_related);
  EXPECT_TRUE(find_alignment(clean, scaled(clean, -1), 16000).is_inverted);
}

TEST(Metrics, SayWhyASignalHasNoScores) {
  const auto clean = synthetic_speech(16000, 16000, 1);
  const auto scoring = [](const auto& first, const auto& second) {
    return [=] { score_signal(first, second, 16000); };
  };
  EXPECT_THAT(scoring(scaled(clean, 0, 0.1F), clean), fails_with("reference is silent"));
  EXPECT_THAT(scoring(clean, scaled(clean, std::numeric_limits<float>::quiet_NaN())), fails_with("not finite"));
  EXPECT_THAT(scoring(clean, scaled(clean, 1e30F)), fails_with("too large"));
  for (const int length : {2, 255, 3200}) {
    const auto brief = white_noise(length, 0.1, 1);
    EXPECT_THAT(scoring(brief, brief), fails_with("too short"));
  }
}

TEST(Metrics, MeansHaveStudentsIntervals) {
  const auto [mean, margin] = estimate_mean(std::vector<double>{1, 2, 3, 4, 5});
  EXPECT_EQ(mean, 3);
  EXPECT_NEAR(margin.value(), 2.776 * std::sqrt(0.5), 1e-3);
  EXPECT_FALSE(estimate_mean(std::vector<double>{7}).margin);
}

}  // namespace
}  // namespace quell
