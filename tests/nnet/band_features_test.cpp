#include <gmock/gmock.h>

#include <complex>
#include <numeric>

#include "base/error.h"
#include "nnet/band/band_front_end.h"
#include "nnet/model.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"

namespace quell {

namespace {

constexpr int kRate = 16000;
constexpr int kHop = 256;
const LevelRule robust_rule = LevelRule::of(0.016, true);

ModelConfig band_config(int rate, const BandConfig& band = {}, std::optional<int> frame = {}) {
  ModelConfig config{.network = NetworkKind::band, .rate = rate, .frame = frame, .band = band};
  config.resolve();
  return config;
}

/// The running level of each frame, in dB.
std::vector<double> levels_of(std::span<const float> samples) {
  const Reference spectra = reference_of(spectra_of(samples, Framing::standard(kRate, WindowShape::sqrt_hann)));
  RunningLevel level;
  std::vector<double> levels(spectra.rows());
  for (int frame = 0; frame < spectra.rows(); ++frame) {
    levels[frame] =
        10 * std::log10(level.hear(static_cast<float>(2 * spectra.row(frame).square().mean()), robust_rule).power);
  }
  return levels;
}

/// Its level is about -60 dB.
std::vector<float> quiet_speech(int seconds, uint64_t seed) {
  std::vector<float> speech = synthetic_speech(seconds * kRate, kRate, seed);
  for (float& sample : speech) sample *= 0.0115F;
  return sum_of(speech, white_noise(std::ssize(speech), 3e-5, seed));
}

std::vector<float> with_knock(std::vector<float> samples, int start) {
  for (const float sample : white_noise(kRate / 5, 0.1, 9)) samples[start++] += sample;
  return samples;
}

TEST(RobustLevel, IsWithin2DbHalfASecondAfterAKnock) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const std::vector<float> speech = quiet_speech(6, seed);
    const int start = 3 * kRate + 1234 * static_cast<int>(seed);
    const std::vector<double> usual = levels_of(speech), knocked = levels_of(with_knock(speech, start));
    for (int frame = 0; frame < start / kHop; ++frame) ASSERT_EQ(knocked[frame], usual[frame]);
    EXPECT_GT(knocked[start / kHop + 5], usual[start / kHop + 5] + 10);
    for (size_t frame = (start + kRate * 7 / 10) / kHop; frame < usual.size(); ++frame) {
      ASSERT_NEAR(knocked[frame], usual[frame], 2) << "seed " << seed << ", frame " << frame;
    }
  }
}

TEST(RobustLevel, ForgetsAKnockThatOpensTheStream) {
  const std::vector<float> speech = quiet_speech(3, 1);
  const std::vector<double> usual = levels_of(speech), knocked = levels_of(with_knock(speech, 0));
  for (size_t frame = kRate / kHop; frame < usual.size(); ++frame) ASSERT_NEAR(knocked[frame], usual[frame], 3);
}

TEST(RobustLevel, FollowsSpeechThatStartsAfterALongQuiet) {
  std::vector<float> samples = white_noise(10 * kRate, 3e-6, 1);
  const std::vector<float> speech = quiet_speech(2, 1);
  samples.insert(samples.end(), speech.begin(), speech.end());
  EXPECT_NEAR(levels_of(samples).back(), levels_of(speech).back(), 6);
}

TEST(RobustLevel, IsProportionalToTheInputAndPassesOverSilenceAndNan) {
  RunningLevel plain, loud, interrupted;
  for (const float deviation : white_noise(300, 3, 1)) {
    const float power = std::exp(deviation);
    const FrameLevel expected = plain.hear(power, robust_rule);
    EXPECT_NEAR(loud.hear(power * 1e9F, robust_rule).power / 1e9 / expected.power, 1, 1e-4);
    for (int frame = 0; frame < 100; ++frame) ASSERT_GT(interrupted.hear(frame == 7 ? NAN : 0, robust_rule).power, 0);
    EXPECT_EQ(interrupted.hear(power, robust_rule).power, expected.power);
  }
}

TEST(BandLayouts, FollowTheRateAndTheFrameAndMaskEveryBinOnce) {
  const std::vector<int> full_band{2,  2,  2,  2,  2,  2,  4,  4,  4,  4,  4,  4,  4,  8,  8,  8,
                                   16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16};
  EXPECT_EQ(band_config(48000).band.band_sizes, full_band);
  EXPECT_EQ(band_config(16000).band.band_sizes.size(), 28);
  EXPECT_EQ(band_config(16000, {.spacing = BandSpacing::even}).band.band_sizes, std::vector<int>(32, 8));
  for (const ModelConfig& config :
       {band_config(48000), band_config(44100), band_config(8000), band_config(22050, {.spacing = BandSpacing::even}),
        band_config(48000, {}, 480), band_config(16000, {.features = BandFeatureKind::robust})}) {
    const BandLayout layout = config.band.layout(config.framing());
    std::vector<int> masks(layout.bins());
    for (int place = 0; place < layout.bands() * layout.masks(); ++place) {
      const int point = layout.point_masked(place / layout.masks(), place % layout.masks());
      for (int bin = layout.first_bin(point); point >= 0 && bin < layout.end_bin(point); ++bin) ++masks[bin];
    }
    EXPECT_THAT(masks, testing::Each(1)) << config.rate;
  }
}

class BandFeatureSets : public DeviceTest {
 protected:
  /// Of a clip at 48 kHz, as docs/band-network.md defines them: a row for each plane of each frame.
  static Reference exact_planes(const Reference& spectra) {
    Reference planes = Reference::Zero(4 * spectra.rows(), 320);
    double level_sum = 0, level_weight = 0, trend_weight = 0;
    Reference trend_sums = Reference::Zero(1, 320);
    for (int frame = 0; frame < spectra.rows(); ++frame) {
      Reference powers(1, 320);
      for (int point = 0; point < 320; ++point) {
        const int bins = point < 256 ? 1 : 8;
        powers(point) =
            spectra.row(frame).segment(2 * (point < 256 ? point : 8 * point - 1792), 2 * bins).square().sum() / bins;
      }
      const double heard = powers.sum() > 0 ? 1 : 0;
      level_sum = level_sum * std::exp(-1.0 / 125) + std::sqrt(powers.leftCols(256).mean());
      level_weight = level_weight * std::exp(-1.0 / 125) + heard;
      const double level = std::pow(level_sum / level_weight, 2);
      const Reference logs = (powers + 1e-7 * level).log();
      trend_sums = trend_sums * std::exp(-1.0 / 60) + heard * logs;
      trend_weight = trend_weight * std::exp(-1.0 / 60) + heard;
      planes.row(4 * frame) = (logs - std::log(level) + 4) / 4;
      planes.row(4 * frame + 1) = (logs - trend_sums / trend_weight) / 3 * heard;
      for (int bin = 0; bin < 256; ++bin) {
        const std::complex<double> z =
            std::complex(spectra(frame, 2 * bin), spectra(frame, 2 * bin + 1)) / std::sqrt(level);
        const std::complex<double> compressed = z * std::pow(std::norm(z) + 1e-8, -0.35) * std::pow(-1, bin);
        planes.block(4 * frame + 2, bin, 2, 1) << compressed.real(), compressed.imag();
      }
    }
    return planes;
  }
};
QUELL_TEST_EVERYWHERE(BandFeatureSets);

TEST_P(BandFeatureSets, MatchFloat64AcrossASilenceAndFromCallToCall) {
  const ModelConfig config = band_config(48000);
  std::vector<float> samples = sum_of(synthetic_speech(40000, 48000, 1), white_noise(40000, 0.01, 2));
  std::fill_n(samples.begin() + 20000, 5000, 0.0F);
  const Tensor spectra(backend(), spectra_of(samples, config.framing()));
  const int frames = spectra.view().rows;
  const Reference planes = exact_planes(reference_of(backend(), spectra));
  Reference expected(32 * frames, kBandInputs);
  const std::vector<int>& sizes = config.band.band_sizes;
  for (int row = 0; row < expected.rows(); ++row) {
    const int middle = std::reduce(sizes.begin(), sizes.begin() + row % 32) + sizes[row % 32] / 2;
    expected.row(row) =
        planes.block(row / 32 * 4, std::clamp(middle - 8, 0, 304), 4, 16).reshaped<Eigen::RowMajor>().transpose();
  }
  const BandFrontEnd front_end(backend(), config.band, config.framing(), 1, frames, precision());
  EXPECT_TRUE(matches(backend(), front_end.run(spectra), expected, tolerance()));
  front_end.forget(0, 1);
  front_end.run(spectra.view().first_rows(7));
  EXPECT_TRUE(matches(backend(), front_end.run(spectra.view().rows_from(7)), expected.bottomRows(32 * (frames - 7)),
                      tolerance()));
}

TEST_P(BandFeatureSets, ThatAreRobustMatchFloat64AndSeePastTheSpectrum) {
  const ModelConfig config = band_config(kRate, {.spacing = BandSpacing::even, .features = BandFeatureKind::robust});
  const Tensor given(backend(), spectra_of(with_knock(quiet_speech(1, 1), 9000), config.framing()));
  const Reference spectra = reference_of(backend(), given);
  Reference expected(32 * spectra.rows(), kBandInputs);
  RunningLevel running;
  std::vector<double> means(257);
  for (int frame = 0; frame < spectra.rows(); ++frame) {
    const FrameLevel level = running.hear(static_cast<float>(spectra.row(frame).square().sum() / 257), robust_rule);
    Reference planes = Reference::Zero(4, 8 + 257 + 8);
    for (int bin = 0; bin < 257; ++bin) {
      const std::complex<double> relative =
          std::complex(spectra(frame, 2 * bin), spectra(frame, 2 * bin + 1)) / std::sqrt(double{level.power});
      const double log_power = std::log((std::norm(relative) + 1e-7) * level.power);
      means[bin] += level.trend_rate * (log_power - means[bin]);
      const std::complex<double> z = relative * std::pow(std::norm(relative) + 1e-8, -0.35) * std::pow(-1, bin);
      planes.col(8 + bin) << std::log(std::norm(relative) + 1e-7) / 4 + 1, (log_power - means[bin]) / 3, z.real(),
          z.imag();
    }
    for (int band = 0; band < 32; ++band) {
      expected.row(32 * frame + band) = planes.middleCols(8 * band + 4, 16).reshaped<Eigen::RowMajor>().transpose();
    }
  }
  const BandFrontEnd front_end(backend(), config.band, config.framing(), 1, given.view().rows, precision());
  EXPECT_TRUE(matches(backend(), front_end.run(given), expected, tolerance()));
}

}  // namespace

}  // namespace quell
