#include "enhance/log_mmse.h"

#include <gtest/gtest.h>

#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "trainer/devices.h"

namespace quell {
namespace {

TEST(LogMmse, GainMatchesTheExponentialIntegral) {
  // E1 of 0.01, 1 and 10.
  EXPECT_NEAR(log_mmse_gain(1, 0.02), 0.5 * std::exp(4.0379295765 / 2), 1e-8);
  EXPECT_NEAR(log_mmse_gain(1, 2), 0.5 * std::exp(0.2193839344 / 2), 1e-8);
  EXPECT_NEAR(log_mmse_gain(4, 12.5), 0.8 * std::exp(4.15697e-6 / 2), 1e-8);
  EXPECT_NEAR(log_mmse_gain(4, 1e12), 0.8, 1e-8);
}

TEST(LogMmse, RemovesNoiseAfterDigitalSilenceAndFollowsItsRise) {
  const auto backend = open_cpu()->open_backend(1);
  const auto denoiser = make_log_mmse();
  auto [noisy, clean] = synthetic_pair(8000, 1);
  for (std::vector<float>* signal : {&noisy, &clean}) signal->insert(signal->begin(), 8192, 0);
  EXPECT_GT(snr_db(clean, enhanced(*denoiser, *backend, noisy, 8000)), snr_db(clean, noisy) + 4);

  std::vector<float> noise = white_noise(48000, 0.1, 2);
  for (int i = 0; i < 8000; ++i) noise[i] /= 10;
  const std::vector<float> output = enhanced(*denoiser, *backend, noise, 8000);
  const auto power = [](std::span<const float> x) {
    return Eigen::VectorXf::Map(x.data(), 48000).tail(8000).squaredNorm();
  };
  EXPECT_LT(power(output), power(noise) / 10);
}

}  // namespace
}  // namespace quell
