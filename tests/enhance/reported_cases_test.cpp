// What users of other denoisers have reported, tried on the built-in model. QUELL_SHARED adds recorded speech.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "enhance/built_in_model.h"
#include "enhance/enhancer.h"
#include "features/stft.h"
#include "io/audio_reader.h"
#include "io/sources.h"
#include "nnet/cpu/cpu_backend.h"
#include "score/measures/alignment.h"
#include "score/measures/distortion.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

constexpr int kRate = 16000;

double level_db(std::span<const float> samples) {
  return 10 *
         std::log10(std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0) / std::ssize(samples));
}

std::vector<float> scaled(std::vector<float> samples, double factor) {
  for (float& sample : samples) sample *= static_cast<float>(factor);
  return samples;
}

std::vector<float> with_noise(std::span<const float> speech, double snr_db) {
  return sum_of(speech, white_noise(std::ssize(speech), std::pow(10, (level_db(speech) - snr_db) / 20), 1));
}

/// By how much the most prominent bin from 2 to 7 kHz stands over the median of the 500 Hz around it.
double strongest_line_db(std::span<const float> samples) {
  const Framing framing = Framing::standard(kRate, WindowShape::sqrt_hann);
  std::vector<double> powers(framing.bins());
  for_each_spectrum(samples, framing, [&](int64_t /*frame*/, std::span<const Complex> spectrum) {
    for (int bin = 0; bin < framing.bins(); ++bin) powers[bin] += std::norm(spectrum[bin]);
  });
  double strongest = 0;
  for (int bin = 64; bin < 224; ++bin) {
    std::vector<double> around(&powers[bin - 8], &powers[bin + 9]);
    std::ranges::sort(around);
    strongest = std::max(strongest, powers[bin] / around[8]);
  }
  return 10 * std::log10(strongest);
}

/// The parameter is the number of a recorded talker, or -1 for a synthetic one.
class ReportedCases : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    denoiser = make_denoiser(backend, built_in_model().model);
    if (GetParam() < 0) {
      speech = synthetic_speech(6 * kRate, kRate, 1);
      return;
    }
    const char* shared = std::getenv("QUELL_SHARED");
    if (shared == nullptr) GTEST_SKIP() << "QUELL_SHARED is not set";
    Reporter silent;
    speech = read_mono(list_source(std::filesystem::path(shared) / "corpus/speech-valid").at(GetParam()).path, silent)
                 .samples;
    // Some of these are not clean: half of their power is rumble under 70 Hz, which the model removes.
    speech =
        filtered(speech, Framing::standard(kRate), [](int64_t /*frame*/, int bin) { return bin < 3 ? 0.0F : 1.0F; });
  }

  std::vector<float> enhance(std::span<const float> samples, int rate = kRate, int channels = 1) {
    return enhanced(*denoiser, backend, samples, rate, channels);
  }

  CpuBackend backend{1};
  std::unique_ptr<Denoiser> denoiser;
  std::vector<float> speech;
};
INSTANTIATE_TEST_SUITE_P(Talker, ReportedCases, testing::Range(-1, 4));

TEST_P(ReportedCases, NoiseIsRemovedWithNoLagAtAnyLength) {
  const std::vector<float> noisy = with_noise(speech, 5);
  for (const size_t length : {0, 1, 255}) EXPECT_EQ(enhance(std::span(noisy).first(length)).size(), length);
  const auto clean = std::span(speech).first(51761);
  const std::vector<float> output = enhance(std::span(noisy).first(clean.size()));
  ASSERT_EQ(output.size(), clean.size());
  EXPECT_EQ(find_alignment(clean, output, kRate).lag, 0);
  EXPECT_GT(si_sdr(clean, output), si_sdr(clean, std::span(noisy).first(clean.size())) + 3);
}

// Mean scores do not show these faults.
TEST_P(ReportedCases, PinkNoiseStaysAwayBeforeAndAfterSpeechAndLeavesNoWhistle) {
  std::vector<float> padded(kRate);
  padded.insert(padded.end(), speech.begin(), speech.end());
  padded.resize(padded.size() + 3 * kRate);
  const auto pink = [](int64_t /*frame*/, int bin) { return 1 / std::sqrt(bin + 1.0F); };
  std::vector<float> noise = filtered(white_noise(std::ssize(padded), 1, 1), Framing::standard(kRate), pink);
  noise = scaled(noise, std::pow(10, (level_db(speech) - 5 - level_db(noise)) / 20));
  const std::vector<float> output = enhance(sum_of(padded, noise));
  const auto pause = std::span(output).last(3 * kRate);
  EXPECT_LT(level_db(std::span(output).subspan(kRate / 4, kRate / 2)), level_db(noise) - 15);
  EXPECT_LT(level_db(pause.last(2 * kRate)), level_db(noise) - 15);
  EXPECT_LT(strongest_line_db(pause.subspan(kRate / 4, kRate / 2)), 6);
}

TEST_P(ReportedCases, TelephoneSpeechKeepsItsLevel) {
  const auto passband = [](int64_t /*frame*/, int bin) {
    return bin >= 10 && bin <= 109 ? 1.0F : 0.0F;
  };  // 300 to 3,400 Hz.
  const std::vector<float> telephone = filtered(resample(speech, kRate, 8000), Framing::standard(8000), passband);
  EXPECT_NEAR(level_db(enhance(with_noise(telephone, 15), 8000)), level_db(telephone), 3);
}

TEST_P(ReportedCases, CleanSpeechIsLeftAloneAtAnyLevel) {
  const double full = 1 / std::abs(std::ranges::max(speech, {}, [](float sample) { return std::abs(sample); }));
  for (const double factor : {full, full / 100})
    EXPECT_GT(si_sdr(speech, enhance(scaled(speech, factor))), 20) << factor;
}

TEST_P(ReportedCases, APannedTalkerStaysInPlace) {
  const std::vector<float> noise = white_noise(2 * std::ssize(speech), std::pow(10, (level_db(speech) - 22) / 20), 1);
  std::vector<float> stereo;
  for (const float sample : speech) stereo.insert(stereo.end(), {sample, sample / 4});
  const std::vector<float> output = enhance(sum_of(stereo, noise), kRate, 2);
  std::array<std::vector<float>, 2> channels;
  for (size_t i = 0; i < output.size(); ++i) channels[i % 2].push_back(output[i]);
  EXPECT_NEAR(level_db(channels[0]) - level_db(channels[1]), 12.04, 1);
}

TEST_P(ReportedCases, SpeechAfterMinutesOfSilenceOrANanHasTheUsualQuality) {
  const std::vector<float> noisy = with_noise(speech, 10);
  const double usual = si_sdr(speech, enhance(noisy));
  for (std::vector<float> samples : {std::vector<float>(120 * kRate), {std::nanf("")}, {-HUGE_VALF, 1e38F}}) {
    samples.insert(samples.end(), noisy.begin(), noisy.end());
    const std::vector<float> output = enhance(samples);
    ASSERT_TRUE(std::isfinite(level_db(output)));
    EXPECT_NEAR(si_sdr(speech, std::span(output).last(speech.size())), usual, 1);
  }
}

TEST_P(ReportedCases, QuietSpeechRecoversHalfASecondAfterAKnock) {
  constexpr int kLength = kRate / 5;
  const auto level_in = [](std::span<const float> samples, int knock) {
    return level_db(samples.subspan(knock + kLength + kRate / 2, kRate / 2));
  };
  // Where the talker does not pause.
  const int start = std::ranges::max({kRate, 2 * kRate, 3 * kRate}, {}, std::bind_front(level_in, speech));
  std::vector<float> noisy = scaled(with_noise(speech, 20), std::pow(10, (-55 - level_db(speech)) / 20));
  const auto level_after = [&] { return level_in(enhance(noisy), start); };
  const double usual = level_after();
  for (int i = start; const float sample : white_noise(kLength, 0.3, 2)) noisy[i++] += sample;
  EXPECT_NEAR(level_after(), usual, 3);
}

TEST_P(ReportedCases, TheInt16ScaleChangesOnlyTheRounding) {
  const std::vector<float> noisy = with_noise(std::span(speech).first(2 * kRate), 10);
  const auto at_the_int16_scale = [&] { return scaled(enhance(scaled(noisy, 32768)), 1.0 / 32768); };
  // In eight bits, a feature's last bit can move a value to the next step.
  EXPECT_GT(si_sdr(enhance(noisy), at_the_int16_scale()), 50);

  Model exact = built_in_model().model;
  exact.config.band.int8 = false;
  denoiser = make_denoiser(backend, exact);
  EXPECT_LT(max_difference(at_the_int16_scale(), enhance(noisy)), 1e-5);
}

TEST_P(ReportedCases, BlocksDoNotChangeTheOutput) {
  const std::vector<float> noisy = with_noise(std::span(speech).first(2 * kRate), 10);
  const std::vector<float> usual = enhance(noisy);
  for (const size_t block : {1, 32, 441}) {
    Enhancer enhancer(*denoiser, backend, kRate, 1);
    std::vector<float> output;
    for (size_t start = 0; start < noisy.size(); start += block) {
      enhancer.process(std::span(noisy).subspan(start, std::min(block, noisy.size() - start)), output);
    }
    enhancer.finish(output);
    EXPECT_EQ(max_difference(output, usual), 0) << block;
  }
}

}  // namespace
}  // namespace quell
