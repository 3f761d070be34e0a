#include "enhance/enhancer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "enhance/band_streams.h"
#include "features/log_spectra.h"
#include "nnet/dense/dense_coding.h"
#include "tests/support/device_test.h"
#include "tests/support/random_model.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"

namespace quell {
namespace {

/// The whole recording at once, in float64, without any of the streaming code.
std::vector<float> enhance_offline(const Model& model, std::span<const float> samples) {
  const Framing framing = model.config.framing();
  const DenseConfig& dense = model.config.dense;
  const int bins = framing.bins();
  const DenseCoding coding = DenseCoding::load(model.weights, dense.target, bins);
  const Matrix noisy = log_power_spectra(samples, framing);
  Matrix normalised = noisy;
  coding.input.apply(normalised);
  const Reference frames = reference_of(normalised);
  const int64_t count = frames.rows();

  const DenseShape shape = dense.shape(bins);
  Reference values(count, shape.sizes.front());
  for (int64_t frame = 0; frame < count; ++frame) {
    for (int part = 0; part < dense.context; ++part) {
      const int64_t source = frame + *dense.lookahead - (dense.context - 1) + part;
      values.row(frame).segment(part * bins, bins) = frames.row(std::clamp<int64_t>(source, 0, count - 1));
    }
    if (dense.noise_frames == 0) continue;
    values.row(frame).tail(bins) = frames.topRows(std::min<int64_t>(count, dense.noise_frames)).colwise().mean();
  }
  for (int layer = 0; layer < shape.layers(); ++layer) {
    const Reference weights =
        reference_of(model.weights.matrix(DenseShape::weight_name(layer), shape.weight_shape(layer)));
    values = reference_activation(shape.activation(layer), product(values, weights.transpose()));
  }
  if (dense.target == DenseTarget::spectrum) values = ((2 * values + 19 - reference_of(noisy)) / 2).exp();

  return filtered(samples, framing, [&](int64_t frame, int bin) { return static_cast<float>(values(frame, bin)); });
}

class Streaming : public DeviceTest {
 protected:
  std::vector<float> enhance(const Model& model, std::span<const float> samples, size_t block, int channels = 1,
                             int rate = 8000) {
    const auto inference = device().open_backend(kThreads);
    const auto denoiser = make_denoiser(*inference, model);
    Enhancer enhancer(*denoiser, *inference, rate, channels);
    std::vector<float> output;
    longest_wait = 0;
    for (size_t start = 0; start < samples.size(); start += block) {
      longest_wait = std::max(longest_wait, start + 1 - output.size());
      enhancer.process(samples.subspan(start, std::min(block, samples.size() - start)), output);
    }
    enhancer.finish(output);
    return output;
  }

  size_t longest_wait = 0;
};
QUELL_TEST_IN_FP32(Streaming);

const BandConfig looking_ahead{.block = {"recurrence", "band-gate", "backward-recurrence"}, .width = 16, .depth = 1};

TEST_P(Streaming, AnyBlockSizeMatchesTheOfflineResult) {
  const std::vector<float> samples = sum_of(synthetic_speech(40000, 8000, 1), white_noise(40000, 0.05, 1));
  for (const DenseConfig& dense : {DenseConfig{.hidden = {24}},
                                   {.hidden = {9, 17}, .context = 4, .lookahead = 0, .noise_frames = 0},
                                   {.hidden = {24}, .context = 1, .target = DenseTarget::spectrum}}) {
    const Model model = random_dense_model(dense);
    const std::vector<float> expected = enhance_offline(model, samples);
    for (const size_t block : {1, 32, 441, 40000}) {
      EXPECT_LT(max_difference(enhance(model, samples, block), expected), 1e-5) << "blocks of " << block;
    }
  }
}

TEST_P(Streaming, ShortRecordingsKeepTheirLength) {
  const Model model = random_dense_model();
  EXPECT_TRUE(enhance(model, {}, 1).empty());
  EXPECT_THROW(enhance(model, {}, 1, 1, 16000), Error);
  for (const int length : {1, 127, 128, 255, 700}) {
    const std::vector<float> samples = white_noise(length, 0.1, length);
    EXPECT_LT(max_difference(enhance(model, samples, 100), enhance_offline(model, samples)), 1e-5) << length;
  }
}

TEST_P(Streaming, TheReportedDelayIsTheLongestWait) {
  for (const DenseConfig& dense : {DenseConfig{.hidden = {8}}, {.hidden = {8}, .context = 15}}) {
    const Model model = random_dense_model(dense);
    enhance(model, white_noise(3000, 0.1, 1), 1);
    EXPECT_EQ(longest_wait, model.config.delay());
  }
}

TEST_P(Streaming, NeitherAResetNorThreadsChangeTheResult) {
  const std::vector<float> samples = sum_of(synthetic_speech(60000, 8000, 1), white_noise(60000, 0.05, 1));
  for (const Model& model : {random_dense_model(), random_band_model()}) {
    const auto denoiser = make_denoiser(backend(), model);
    Enhancer enhancer(*denoiser, backend(), 8000, 2, 3);
    EXPECT_EQ(enhancer.delay(), model.config.network == NetworkKind::band ? 256 : model.config.delay());
    std::vector<float> output;
    enhancer.process(white_noise(7778, 0.3, 2), output);
    for (int stream = 0; stream < 2; ++stream) {
      enhancer.reset();
      output.clear();
      enhancer.process(samples, output);
      enhancer.finish(output);
      EXPECT_LT(max_difference(output, enhance(model, samples, 882, 2)), 1e-5);
    }
  }
}

TEST_P(Streaming, TheLimitMayChangeInMidStream) {
  const std::vector<float> samples = white_noise(8000, 0.1, 1);
  const auto denoiser = make_denoiser(backend(), random_band_model());
  Enhancer enhancer(*denoiser, backend(), 8000, 1);
  std::vector<float> output;
  enhancer.process(std::span(samples).first(4000), output);
  enhancer.set_limit(0);
  enhancer.process(std::span(samples).last(4000), output);
  enhancer.finish(output);
  const std::vector<float> unlimited = enhance(random_band_model(), samples, 100);
  EXPECT_LT(max_difference(std::span(output).first(3700), std::span(unlimited).first(3700)), 1e-5);
  EXPECT_LT(max_difference(std::span(output).last(4000), std::span(samples).last(4000)), 1e-5);
}

TEST_P(Streaming, ChannelsKeepTheirLevelDifferenceIfLinkedOrByABandModel) {
  std::vector<float> stereo;
  for (const float sample : synthetic_pair(8000, 1).noisy) stereo.insert(stereo.end(), {sample, sample / 4});
  for (const auto& [model, masks] :
       {std::pair{random_dense_model(), ChannelMasks::linked}, {random_band_model(), ChannelMasks::separate}}) {
    const auto denoiser = make_denoiser(backend(), model);
    Enhancer enhancer(*denoiser, backend(), 8000, 2, 1, masks);
    std::vector<float> output;
    enhancer.process(stereo, output);
    enhancer.finish(output);
    ASSERT_EQ(output.size(), stereo.size());
    ASSERT_GT(std::ranges::max(output), 0.05);
    for (size_t i = 0; i < output.size(); i += 2) ASSERT_NEAR(output[i] / 4, output[i + 1], 1e-6);
  }
}

TEST_P(Streaming, EachChannelGetsWhatItWouldAloneEvenIfAnotherFallsSilent) {
  const std::vector<float> left = synthetic_pair(8000, 1).noisy;
  std::vector<float> right = white_noise(std::ssize(left), 0.3, 2);
  std::fill_n(right.begin() + 1000, 3000, 0.0F);
  std::vector<float> stereo;
  for (size_t i = 0; i < left.size(); ++i) stereo.insert(stereo.end(), {left[i], right[i]});
  for (const Model& model : {random_dense_model(), random_band_model(), random_band_model(looking_ahead)}) {
    const std::vector<float> output = enhance(model, stereo, 882, 2);
    for (size_t channel = 0; const auto& alone : {enhance(model, left, 999), enhance(model, right, 999)}) {
      ASSERT_EQ(output.size(), 2 * alone.size());
      for (size_t i = 0; i < alone.size(); ++i) ASSERT_NEAR(output[2 * i + channel], alone[i], 1e-5);
      ++channel;
    }
  }
}

TEST_P(Streaming, AModelThatLooksAheadJoinsItsPiecesWithoutSeamsInBlocksOfAnySize) {
  constexpr int kRate = 8000;
  constexpr int kSamples = 50 * kRate;
  const Model model = random_band_model(looking_ahead, kRate);
  const std::vector<float> samples = sum_of(synthetic_speech(kSamples, kRate, 1), white_noise(kSamples, 0.03, 1));
  const std::vector<float> output = enhance(model, samples, samples.size());
  EXPECT_LT(max_difference(enhance(model, samples, 777), output), 1e-5);
  EXPECT_LT(longest_wait, 25 * kRate);
  EXPECT_THROW(make_denoiser(backend(), model)->require_causal(), UsageError);

  const Framing framing = model.config.framing();
  const Network network(backend(), model.config.graph(), model.weights);
  const auto frames = static_cast<int>(framing.frame_count(kSamples));
  BandStreams at_once(backend(), model.config, network, 1, frames);
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    at_once.put(static_cast<int>(frame), spectrum);
  });
  at_once.run(frames);
  FrameTransform transform(framing);
  std::vector<float> whole((frames + 1) * framing.hop), frame(framing.frame);
  for_each_spectrum(samples, framing, [&](int64_t index, std::span<const Complex> spectrum) {
    std::vector<Complex> masked(framing.bins());
    at_once.write_gains(static_cast<int>(index), masked);
    std::ranges::transform(masked, spectrum, masked.begin(), std::multiplies());
    transform.synthesise(masked, frame);
    for (int i = 0; i < framing.frame; ++i) whole[index * framing.hop + i] += frame[i];
  });
  for (int start = 0; start < kSamples; start += kRate) {
    EXPECT_GT(snr_db(std::span(whole).subspan(framing.hop + start, kRate), std::span(output).subspan(start, kRate)), 30)
        << start / kRate;
  }
}

TEST_P(Streaming, ABandModelTakesAnyBlockSizeAtAnyRateWithAFrameOfDelay) {
  for (const int rate : {8000, 16000, 44100}) {
    const std::vector<float> samples = synthetic_pair(rate, 1).noisy;
    const std::vector<float> whole = enhance(random_band_model(), samples, samples.size(), 1, rate);
    ASSERT_EQ(whole.size(), samples.size());
    for (const size_t block : {441, 1}) {
      EXPECT_LT(max_difference(enhance(random_band_model(), samples, block, 1, rate), whole), 1e-5) << rate;
    }
    EXPECT_LT(longest_wait, 0.033 * rate);
  }
}

TEST_P(Streaming, ABandModelIsBlindToGainAndPolarityAndSurvivesSilence) {
  const std::vector<float> samples = synthetic_pair(16000, 1).noisy;
  const std::vector<float> usual = enhance(random_band_model(), samples, 999, 1, 16000);
  std::vector<float> stereo;
  for (const float sample : samples) stereo.insert(stereo.end(), {32768 * sample, -32768 * sample});
  const std::vector<float> loud = enhance(random_band_model(), stereo, 1000, 2, 16000);
  for (size_t i = 0; i < usual.size(); ++i) ASSERT_NEAR(loud[2 * i] / 32768, usual[i], 1e-4);

  const auto after_silence = [&](int hops) {
    std::vector<float> padded(256 * hops);
    padded.insert(padded.end(), samples.begin(), samples.end());
    const std::vector<float> output = enhance(random_band_model(), padded, 9999, 1, 16000);
    return std::vector(output.end() - std::ssize(samples), output.end());
  };
  EXPECT_LT(max_difference(after_silence(1000), after_silence(20)), 1e-5);
}

TEST_P(Streaming, ABandModelStartsAfreshAfterLongSilenceInBlocksOfAnySize) {
  const std::vector<float> sound = white_noise(5000, 0.1, 1);
  const std::vector<float> fresh = enhance(random_band_model(), sound, 999);
  std::vector<float> samples = white_noise(3000, 0.3, 2);
  samples.resize(128 * 50);
  samples.insert(samples.end(), sound.begin(), sound.end());
  for (const size_t block : {1, 441, 20000}) {
    const std::vector<float> output = enhance(random_band_model(), samples, block);
    ASSERT_EQ(output.size(), samples.size());
    EXPECT_LT(max_difference(std::span(output).last(sound.size()), fresh), 1e-5) << block;
  }
}

TEST_P(Streaming, AWideBandModelGivesTheSameAt48KhzAndKeepsTheBandwidth) {
  const Model model = random_band_model({.width = 16, .depth = 3}, 16000);
  const std::vector<float> samples = resample(resample(synthetic_pair(16000, 1).noisy, 16000, 48000), 48000, 16000);
  const std::vector<float> usual = enhance(model, samples, 999, 1, 16000);
  std::vector<float> wide = resample(samples, 16000, 48000);
  const auto tone = [](size_t i) { return std::sin(std::numbers::pi / 2 * static_cast<double>(i)); };
  for (size_t i = 0; i < wide.size(); ++i) wide[i] += static_cast<float>(0.1 * tone(i));
  const std::vector<float> output = enhance(model, wide, 999, 1, 48000);
  EXPECT_GT(snr_db(usual, resample(output, 48000, 16000)), 25);
  double amplitude = 0;
  for (size_t i = 0; i < output.size(); ++i) amplitude += 2 * output[i] * tone(i) / static_cast<double>(output.size());
  EXPECT_NEAR(amplitude, 0.05, 0.02);  // An untrained mask is about a half.
}

}  // namespace
}  // namespace quell
