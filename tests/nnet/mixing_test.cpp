#include <cmath>
#include <numbers>

#include "features/log_spectra.h"
#include "features/stft.h"
#include "nnet/dense_coding.h"
#include "nnet/train/mixing/fresh_mixtures.h"
#include "tests/support/device_room.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "trainer/devices.h"

namespace quell {
namespace {

constexpr Framing kFraming{.window = WindowShape::sqrt_hann};

struct Spectra {
  Reference noisy, clean;
};

Spectra mix_step(TrainingBackend& backend, Mixer& mixer, int64_t step, int bins = kFraming.bins()) {
  const Tensor noisy = poisoned_tensor(backend, mixer.shape().all_frames(), 2 * bins, Precision::fp32);
  const Tensor clean = poisoned_tensor(backend, mixer.shape().all_frames(), 2 * bins, Precision::fp32);
  const Buffer<int64_t> counter(backend, {&step, 1});
  mixer.prepare(step);
  mixer.mix(counter.data(), noisy, clean);
  return {reference_of(backend, noisy), reference_of(backend, clean)};
}

/// Of the first `frames` frames, by the analyser that enhancement uses.
Reference spectra_of(std::span<const float> samples, const Framing& framing, int frames) {
  Reference spectra(frames, 2 * framing.bins());
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    if (frame >= frames) return;
    for (int bin = 0; bin < framing.bins(); ++bin)
      spectra.row(frame).segment(2 * bin, 2) << spectrum[bin].real(), spectrum[bin].imag();
  });
  return spectra;
}

double relative_error(const Reference& found, const Reference& expected) {
  return (found - expected).matrix().norm() / expected.matrix().norm();
}

double decibels(double ratio) { return 10 * std::log10(ratio); }

struct SmallCorpus {
  Take speech = levelled_take(synthetic_speech(70000, 16000, 1));
  Take noise = levelled_take(white_noise(70000, 0.1, 3));
  std::vector<std::vector<float>> rooms = {aligned_response(white_noise(3000, 0.1, 4), 2000),
                                           aligned_response(white_noise(100, 0.1, 5), 2000)};
};

SmallCorpus small_corpus() { return {}; }

/// The tapes start at the sample `first` of the pool.
Mixer make_fresh_mixer(TrainingBackend& backend, const Framing& framing, ClipShape shape, const SmallCorpus& corpus,
                       const MixerOptions& options, uint64_t seed, int64_t first = 0) {
  const Segment speech{first, std::ssize(corpus.speech)}, noise{first + speech.count, std::ssize(corpus.noise)};
  const Recordings recordings{
      noise.first + noise.count,
      [=](int64_t step, int clip) { return ClipOrigin{speech, noise, step * shape.clips + clip}; }, corpus.rooms};
  Mixer mixer = make_fresh_mixer(backend, framing, shape, recordings, options, seed);
  mixer.pool().upload(backend, corpus.speech, speech.first);
  mixer.pool().upload(backend, corpus.noise, noise.first);
  return mixer;
}

class Mixing : public DeviceTest {
 protected:
  static constexpr int kFrames = 21;

  Spectra mix_plan(const MixPlan& plan, const Take& tape, const Framing& framing = kFraming,
                   const std::vector<std::vector<float>>& rooms = {}) {
    Mixer mixer(backend(), framing, {1, kFrames}, AudioPool(backend(), std::ssize(tape), rooms),
                [&](int64_t, int) { return plan; });
    mixer.pool().upload(backend(), tape, 0);
    return mix_step(backend(), mixer, 0, framing.bins());
  }
};
QUELL_TEST_IN_FP32(Mixing);

TEST_P(Mixing, FramesAClipAsEnhancementDoesAtAnyFrameSize) {
  const Take tape = levelled_take(white_noise(40000, 1, 1));
  for (const Framing& framing :
       {kFraming, Framing::standard(8000), Framing::standard(44100), Framing{.frame = 14, .hop = 5}}) {
    const int samples = kFrames * framing.hop;
    const MixPlan plan{{{.cut_count = 1, .end = samples, .cuts = {{7, 0.5F}}},
                        {.cut_count = 2, .begin = 9, .end = samples - 20, .cuts = {{100, 2}, {900, -1}}}}};
    std::vector<float> clean(samples), noise(samples);
    for (int i = 0; i < samples; ++i) clean[i] = 0.5F * tape[7 + i];
    for (int i = 0; i < samples - 29; ++i) noise[9 + i] = 2.0F * tape[100 + i] - tape[900 + i];
    const Spectra mixed = mix_plan(plan, tape, framing);
    EXPECT_LT(relative_error(mixed.clean, spectra_of(clean, framing, kFrames)), 1e-5) << framing.frame;
    EXPECT_LT(relative_error(mixed.noisy, spectra_of(sum_of(clean, noise), framing, kFrames)), 1e-5) << framing.frame;
  }
}

TEST_P(Mixing, ARoomIsAnExactConvolution) {
  const Take tape = levelled_take(white_noise(6000, 1, 1));
  const std::vector<float> response = white_noise(1700, 0.1, 2);
  const int samples = kFrames * kFraming.hop;
  std::vector<float> expected(samples);
  for (int i = 0; i < samples; ++i) {
    for (int lag = 0; lag <= i && lag < std::ssize(response); ++lag) expected[i] += response[lag] * tape[i - lag];
  }
  const Spectra mixed = mix_plan({{{.cut_count = 1, .end = samples, .room = {1, 4}}}}, tape, kFraming, {{1}, response});
  EXPECT_LT(relative_error(mixed.clean, spectra_of(expected, kFraming, kFrames)), 1e-5);
}

TEST_P(Mixing, AnotherSpeedMovesATone) {
  const auto tone = [](double place) { return static_cast<float>(9000 * std::sin(2 * std::numbers::pi * place / 7)); };
  Take tape(20000);
  for (size_t i = 0; i < tape.size(); ++i) tape[i] = static_cast<int16_t>(std::lround(tone(i)));
  for (const int speed : {41, 71, 128}) {
    std::vector<float> expected(kFrames * kFraming.hop);
    for (size_t i = 0; i < expected.size(); ++i) expected[i] = tone(3 + static_cast<double>(i) * speed / kSpeedSteps);
    const Spectra mixed = mix_plan({{{.cut_count = 1, .speed = speed, .end = kFrames * kFraming.hop}}}, tape);
    EXPECT_LT(relative_error(mixed.clean, spectra_of(expected, kFraming, kFrames)), 0.01) << speed;
  }
}

TEST_P(Mixing, FreshClipsHaveTheLevelSnrAndBandwidthAskedFor) {
  constexpr ClipShape kShape{24, 60};
  MixerOptions options{
      .snr_db = {7, 7}, .level_db = {-20, -20}, .clean_share = 0, .narrow_band_share = 0, .knock_share = 0};
  Mixer mixer = make_fresh_mixer(backend(), kFraming, kShape, small_corpus(), options, 1);
  const auto [noisy, clean] = mix_step(backend(), mixer, 0);
  for (int first = 0; first < kShape.all_frames(); first += kShape.frames) {
    const double speech = clean.middleRows(first, kShape.frames).square().mean();
    EXPECT_NEAR(decibels(2 * speech / 256), -20, 0.01);
    EXPECT_NEAR(decibels(speech / (noisy - clean).middleRows(first, kShape.frames).square().mean()), 7, 0.5);
  }

  options = {.clean_share = 1,
             .narrow_band_share = 1,
             .narrow_band_hz = {4000, 4000},
             .knock_share = 1,
             .knock_db = {40, 40},
             .knock_seconds = {0.2, 0.2},
             .knock_slope = {1.5, 1.5}};
  Mixer knocks = make_fresh_mixer(backend(), kFraming, {1, 60}, small_corpus(), options, 1);
  const Spectra knocked = mix_step(backend(), knocks, 0);
  EXPECT_TRUE(knocked.noisy.rightCols(2 * 129).isZero(0) && knocked.clean.rightCols(2 * 129).isZero(0));
  const Reference powers = (knocked.noisy - knocked.clean).square().rowwise().mean();
  EXPECT_NEAR((powers > 0).count(), 14, 1);
  EXPECT_NEAR(decibels(powers.sum() / 12.5 / knocked.clean.square().mean()), 40, 0.5);
}

TEST_P(Mixing, ADistantBackgroundPassesThroughARoomAndTheSpeechDoesNot) {
  const auto mix = [&](double distant_share, const std::vector<float>& room) {
    SmallCorpus corpus;
    corpus.rooms = {room};
    const MixerOptions options{.clean_share = 0, .babble_share = 1, .room_share = 0, .distant_share = distant_share};
    Mixer mixer = make_fresh_mixer(backend(), kFraming, {4, 33}, corpus, options, 1);
    return mix_step(backend(), mixer, 0);
  };
  const auto rooms = small_corpus().rooms;
  const Spectra first = mix(1, rooms[0]), second = mix(1, rooms[1]);
  EXPECT_TRUE((first.clean == second.clean).all());
  EXPECT_GT(relative_error(first.noisy - first.clean, second.noisy - second.clean), 0.1);
  EXPECT_TRUE((mix(0, rooms[0]).noisy == mix(0, rooms[1]).noisy).all());
}

TEST_P(Mixing, AClipDependsOnlyOnTheSeedAndTheStepOnEveryDevice) {
  const MixerOptions options{.room_share = 0.5, .distant_share = 0.5, .knock_share = 0.3, .level_change_share = 0.5};
  const auto mixer_for = [&](TrainingBackend& on, uint64_t seed) {
    return make_fresh_mixer(on, kFraming, {12, 33}, small_corpus(), options, seed);
  };
  Mixer mixer = mixer_for(backend(), 1);
  const Spectra first = mix_step(backend(), mixer, 11);
  EXPECT_GT(relative_error(mix_step(backend(), mixer, 3).noisy, first.noisy), 0.5);
  EXPECT_TRUE((mix_step(backend(), mixer, 11).noisy == first.noisy).all());
  Mixer reseeded = mixer_for(backend(), 2);
  EXPECT_GT(relative_error(mix_step(backend(), reseeded, 11).noisy, first.noisy), 0.5);

  const auto cpu = open_cpu()->open_training_backend(1);
  Mixer on_cpu = mixer_for(*cpu, 1);
  const Spectra expected = mix_step(*cpu, on_cpu, 11);
  EXPECT_LT(relative_error(first.noisy, expected.noisy), 1e-4);
  EXPECT_LT(relative_error(first.clean, expected.clean), 1e-4);
}

// The CPU never touches the 8 GiB before the tapes, so they cost nothing.
TEST_P(Mixing, CutsClipsFromBeyondFourBillionSamples) {
  if (!has_room_for(backend(), size_t{9} << 30)) GTEST_SKIP() << "the device has too little memory";
  Mixer near = make_fresh_mixer(backend(), kFraming, {12, 33}, small_corpus(), {}, 1);
  Mixer far = make_fresh_mixer(backend(), kFraming, {12, 33}, small_corpus(), {}, 1, (int64_t{1} << 32) - 30000);
  const Spectra expected = mix_step(backend(), near, 5);
  EXPECT_GT(expected.clean.abs().maxCoeff(), 0);
  EXPECT_TRUE((mix_step(backend(), far, 5).noisy == expected.noisy).all());
}

TEST_P(Mixing, CodesFramesForADenseNetworkAsTheHostDoes) {
  const std::vector<float> clean = white_noise(3000, 0.1, 1), noisy = sum_of(clean, white_noise(3000, 0.1, 2));
  const Matrix heard = log_power_spectra(noisy, kFraming);
  const auto on_device = [&](std::span<const float> samples) {
    Matrix spectra(heard.rows(), 2 * heard.cols());
    std::copy_n(spectra_of(samples, kFraming, static_cast<int>(heard.rows())).data(), spectra.values().size(),
                spectra.values().begin());
    return Tensor(backend(), spectra);
  };
  const Tensor noisy_spectra = on_device(noisy), clean_spectra = on_device(clean);
  const Normaliser normaliser{white_noise(heard.cols(), 9, 3), white_noise(heard.cols(), 0.1, 4)};
  const Buffer<float> mean(backend(), normaliser.mean), scale(backend(), normaliser.scale);
  const FrameCodingJob::Scaling scaling{mean.data(), scale.data()};
  for (const DenseTarget target : {DenseTarget::mask, DenseTarget::spectrum, DenseTarget::ratio_mask}) {
    const Buffer<float> inputs(backend(), heard.values().size()), targets(backend(), heard.values().size());
    backend().code_frames({noisy_spectra, clean_spectra, target, scaling, scaling, inputs.data(), targets.data()});
    Matrix normalised = heard, wanted = log_power_spectra(clean, kFraming);
    const Matrix noise = log_power_spectra(white_noise(3000, 0.1, 2), kFraming);
    const DenseCoding coding{target, normaliser, normaliser};
    for (int i = 0; float& value : wanted.values()) {
      value = coding.target_of(i % heard.cols(), heard.values()[i], value, noise.values()[i]);
      ++i;
    }
    normaliser.apply(normalised);
    EXPECT_LT(max_difference(inputs.download(backend()), normalised.values()), 1e-4);
    EXPECT_LT(max_difference(targets.download(backend()), wanted.values()), 1e-4);
  }
}

TEST(AudioPool, LevelsRecordingsWithoutTheirSilenceAndAlignsRoomsOnTheOnset) {
  std::vector<float> samples = white_noise(1024, 1e-4, 1);
  samples.insert(samples.begin() + 512, 2560, 0);
  const Take levelled = levelled_take(samples);
  EXPECT_LT(max_difference(std::vector<float>(levelled.begin(), levelled.end()), white_noise(1024, 1024, 1)), 200);
  EXPECT_TRUE(levelled_take(std::vector<float>(999)).empty());
  EXPECT_LT(max_difference(aligned_response(std::vector{0.0F, 0.01F, 3.0F, 0.0F, -4.0F, 1.0F}, 3),
                           std::vector{0.6F, 0.0F, -0.8F}),
            1e-6);
}

}  // namespace
}  // namespace quell
