#include <cmath>
#include <numbers>

#include "features/log_spectra.h"
#include "nnet/dense/dense_coding.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_room.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "trainer/devices.h"
#include "trainer/mixing/dynamic_mixing.h"
#include "trainer/mixing/synthetic_sounds.h"
#include "trainer/team_job.h"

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
  mixer.mix_spectra(counter.data(), noisy, clean);
  return {reference_of(backend, noisy), reference_of(backend, clean)};
}

/// By the analyser that enhancement uses.
Reference exact_spectra(std::span<const float> samples, const Framing& framing) {
  return reference_of(spectra_of(samples, framing));
}

double decibels(double ratio) { return 10 * std::log10(ratio); }

struct SmallCorpus {
  Take speech = levelled_take(synthetic_speech(70000, 16000, 1));
  Take noise = levelled_take(white_noise(70000, 0.1, 3));
  std::vector<Take> rooms = {aligned_response(white_noise(3000, 0.1, 4), 2000),
                             aligned_response(white_noise(100, 0.1, 5), 2000)};
};

SmallCorpus small_corpus() { return {}; }

/// With nothing that a test does not ask for, but one recorded noise.
MixerOptions plain_options() {
  MixerOptions options{
      .level_db = {-20, -20}, .snr_db = {7, 7}, .speech_filter_db = 0, .noise_filter_db = 0, .synthetic_rooms = 0};
  Settings settings;
  options.declare(settings);
  for (const Setting& setting : settings.all()) {
    if (setting.name.ends_with("-share")) setting.parse("0");
  }
  return options;
}

/// The shape counts hops. The tapes start at the sample `first` of the pool.
Mixer make_dynamic_mixer(TrainingBackend& backend, const Framing& framing, ClipShape shape, const SmallCorpus& corpus,
                         const MixerOptions& options, uint64_t seed, int64_t first = 0) {
  const Segment speech{first, std::ssize(corpus.speech)}, noise{first + speech.count, std::ssize(corpus.noise)};
  const Recordings recordings{noise.first + noise.count,
                              [shape, speech = Tape(speech), noise = Tape(noise)](int64_t step, int clip) {
                                return ClipOrigin{speech, noise, step * shape.clips + clip};
                              },
                              corpus.rooms};
  Mixer mixer =
      make_dynamic_mixer(backend, framing, shape.clips, shape.frames * framing.hop, recordings, options, seed);
  mixer.pool().upload(backend, corpus.speech, speech.first);
  mixer.pool().upload(backend, corpus.noise, noise.first);
  return mixer;
}

/// The mean power of each bin.
Reference bin_powers(const Reference& spectra) {
  return Reference(spectra.square().colwise().mean()).reshaped<Eigen::RowMajor>(spectra.cols() / 2, 2).rowwise().sum();
}

class Mixing : public DeviceTest {
 protected:
  static constexpr int kHops = 21;

  Spectra mix_plan(const MixPlan& plan, const Take& tape, const Framing& framing = kFraming, int hops = kHops) {
    const MixerSize size{1, hops * framing.hop, MixPlan::kTracks, static_cast<int>(plan.tracks[0].room.response.count)};
    Mixer mixer(backend(), framing, size, AudioPool(backend(), tape), [&](int64_t, int) { return plan; });
    return mix_step(backend(), mixer, 0, framing.bins());
  }

  Spectra mix_with(const MixerOptions& options, ClipShape shape = {6, 60}, const SmallCorpus& corpus = {}) {
    Mixer mixer = make_dynamic_mixer(backend(), kFraming, shape, corpus, options, 1);
    return mix_step(backend(), mixer, 0);
  }
};
QUELL_TEST_IN_FP32(Mixing);

TEST_P(Mixing, FramesAClipAsEnhancementDoesAtAnyFrameSize) {
  const Take tape = levelled_take(white_noise(40000, 1, 1));
  for (const Framing& framing :
       {kFraming, Framing::standard(8000), Framing::standard(44100), Framing{.frame = 14, .hop = 5}}) {
    const int samples = kHops * framing.hop;
    const MixPlan plan{{{.cut_count = 1, .end = samples, .cuts = {{7, 0.5F}}},
                        {},
                        {.cut_count = 2, .begin = 9, .end = samples - 20, .cuts = {{100, 2}, {900, -1}}}}};
    std::vector<float> clean(samples), noise(samples);
    for (int i = 0; i < samples; ++i) clean[i] = 0.5F * tape[7 + i];
    for (int i = 0; i < samples - 29; ++i) noise[9 + i] = 2.0F * tape[100 + i] - tape[900 + i];
    const Spectra mixed = mix_plan(plan, tape, framing);
    EXPECT_LT(relative_error(mixed.clean, exact_spectra(clean, framing)), 1e-5) << framing.frame;
    EXPECT_LT(relative_error(mixed.noisy, exact_spectra(sum_of(clean, noise), framing)), 1e-5) << framing.frame;
  }
}

TEST_P(Mixing, ARoomIsAnExactConvolutionAndItsTargetDiesAwaySooner) {
  for (const auto& [rate, length] : {std::pair{16000, 1700}, {48000, 4500}}) {
    const Framing framing = Framing::standard(rate, WindowShape::sqrt_hann);
    const int samples = 25 * framing.hop;
    Take tape = levelled_take(white_noise(samples, 1, 1));
    const Take response = peaked_take(white_noise(length, 0.1, 2));
    std::vector<float> wet(samples), early(samples);
    for (int lag = 0; lag < length; ++lag) {
      const float tap = static_cast<float>(response[lag]) / INT16_MAX;
      const auto kept = static_cast<float>(std::pow(10, -0.02 * std::max(lag - 100, 0) / 20));
      Eigen::ArrayXf::Map(&wet[lag], samples - lag) +=
          tap * Eigen::ArrayX<int16_t>::Map(tape.data(), samples - lag).cast<float>();
      Eigen::ArrayXf::Map(&early[lag], samples - lag) +=
          tap * kept * Eigen::ArrayX<int16_t>::Map(tape.data(), samples - lag).cast<float>();
    }
    tape.insert(tape.end(), response.begin(), response.end());
    const Spectra mixed = mix_plan({{{.cut_count = 1, .end = samples, .room = {{samples, length}}},
                                     {.cut_count = 1, .end = samples, .room = {{samples, length}, 100, -0.02F}}}},
                                   tape, framing, 25);
    EXPECT_LT(relative_error(mixed.noisy, exact_spectra(wet, framing)), 1e-5) << rate;
    EXPECT_LT(relative_error(mixed.clean, exact_spectra(early, framing)), 1e-5) << rate;
  }
}

TEST_P(Mixing, AnotherSpeedMovesATone) {
  const auto tone = [](double place) { return static_cast<float>(9000 * std::sin(2 * std::numbers::pi * place / 7)); };
  Take tape(20000);
  for (size_t i = 0; i < tape.size(); ++i) tape[i] = static_cast<int16_t>(std::lround(tone(i)));
  for (const int speed : {41, 71, 128}) {
    std::vector<float> expected(kHops * kFraming.hop);
    for (size_t i = 0; i < expected.size(); ++i) expected[i] = tone(3 + static_cast<double>(i) * speed / kSpeedSteps);
    const Spectra mixed = mix_plan({{{.cut_count = 1, .speed = speed, .end = kHops * kFraming.hop}}}, tape);
    EXPECT_LT(relative_error(mixed.clean, exact_spectra(expected, kFraming)), 0.01) << speed;
  }
}

TEST_P(Mixing, MixedClipsHaveTheLevelSnrAndBandwidthAskedFor) {
  MixerOptions options = plain_options();
  options.second_noise_probability = options.babble_probability = options.room_probability = 0.5;
  options.hum_probability = options.wind_probability = 0.3;
  options.dereverberates = false;
  options.speech_filter_db = options.noise_filter_db = 6;
  const auto [noisy, clean] = mix_with(options, {24, 120});
  for (int first = 0; first < clean.rows(); first += 121) {
    const double speech = clean.middleRows(first, 121).square().mean();
    EXPECT_NEAR(decibels(2 * speech * 121 / 120 / 256), -20, 0.01);
    EXPECT_NEAR(decibels(speech / (noisy - clean).middleRows(first, 121).square().mean()), 7, 0.5);
  }

  options = plain_options();
  options.clean_probability = options.narrow_band_probability = options.transient_probability = 1;
  options.narrow_band_hz = {4000, 4000};
  options.transient_db = {40, 40};
  options.transient_seconds = {0.2, 0.2};
  const Spectra knocked = mix_with(options, {1, 120});
  EXPECT_TRUE(knocked.noisy.rightCols(2 * 128).isZero(0) && knocked.clean.rightCols(2 * 128).isZero(0));
  const Reference powers = (knocked.noisy - knocked.clean).square().rowwise().mean();
  EXPECT_NEAR((powers > 0).count(), 14, 1);
  EXPECT_NEAR(decibels(powers.sum() / 12.5 / knocked.clean.square().mean()), 40, 0.5);
}

TEST_P(Mixing, AClipOfPausesIsNotTurnedUp) {
  SmallCorpus corpus;
  corpus.speech = to_take(white_noise(70000, 1, 1), kTapeDeviation / 100);
  EXPECT_NEAR(decibels(2 * mix_with(plain_options(), {2, 60}, corpus).clean.square().mean() / 256),
              -20 - 40 - decibels(0.3), 0.3);
}

TEST_P(Mixing, TheNoiseEndsWhereTheSpeechDoes) {
  SmallCorpus corpus;
  corpus.speech = levelled_take(filtered(white_noise(70000, 1, 1), kFraming, [](int64_t, int bin) {
    return bin < 96 ? static_cast<float>(std::pow(std::cos(bin * std::numbers::pi / 192), 2)) : 0.0F;
  }));
  MixerOptions options = plain_options();
  EXPECT_GT(bin_powers(mix_with(options, {2, 60}, corpus).noisy).bottomRows(140).minCoeff(), 0);
  options.matched_bandwidth_probability = 1;
  const Reference powers = bin_powers(mix_with(options, {2, 60}, corpus).noisy);
  EXPECT_GT(powers.topRows(85).minCoeff(), 0);
  EXPECT_TRUE(powers.bottomRows(140).isZero(0));
}

TEST_P(Mixing, WhispersAndThinVoicesLoseTheirBassAndWhispersTheirPitch) {
  const auto bass_db = [](const Reference& spectra) {
    return decibels(bin_powers(spectra).topRows(10).sum() / bin_powers(spectra).sum());
  };
  // Harmonics make neighbouring bins differ in the same way from one frame to the next; noise does not.
  const auto pitch_of = [](const Reference& spectra) {
    const Reference logs =
        (Reference(spectra.square()).reshaped<Eigen::RowMajor>(spectra.size() / 2, 2).rowwise().sum() + 1e-4).log();
    const Reference frames = logs.reshaped<Eigen::RowMajor>(spectra.rows(), spectra.cols() / 2);
    const Reference ripple = frames.middleCols(12, 40) - (frames.middleCols(10, 40) + frames.middleCols(14, 40)) / 2;
    return (ripple.topRows(ripple.rows() - 1) * ripple.bottomRows(ripple.rows() - 1)).sum() / ripple.square().sum();
  };
  MixerOptions options = plain_options();
  const Reference voiced = mix_with(options).clean;
  options.thin_voice_probability = 1;
  options.high_pass_hz = {700, 700};
  EXPECT_LT(bass_db(mix_with(options).clean), bass_db(voiced) - 5);
  options.whisper_probability = 1;
  const Reference whispered = mix_with(options).clean;
  EXPECT_LT(bass_db(whispered), bass_db(voiced) - 5);
  EXPECT_LT(pitch_of(whispered), pitch_of(voiced) / 2);
}

TEST_P(Mixing, AToneHasItsFrequency) {
  const int samples = kHops * kFraming.hop;
  std::vector<float> expected(samples);
  for (int i = 0; i < samples; ++i)
    expected[i] = static_cast<float>(INT16_MAX * std::cos(2 * std::numbers::pi * i * 3 / 32));
  const Spectra mixed = mix_plan({{{.cut_count = 1, .end = samples, .cuts = {{0, 1, 3U << 27}}}}}, sine_period());
  EXPECT_LT(relative_error(mixed.clean, exact_spectra(expected, kFraming)), 1e-4);
}

TEST_P(Mixing, GivesSamplesThatOpenWithDigitalSilenceIfMuted) {
  const int samples = kHops * kFraming.hop;
  const Take tape = levelled_take(white_noise(samples, 1, 1));
  const MixPlan plan{.tracks = {{.cut_count = 1, .end = samples}, {}, {.cut_count = 1, .end = samples}}, .muted = 1500};
  Mixer mixer(backend(), kFraming, {1, samples}, AudioPool(backend(), tape), [&](int64_t, int) { return plan; });
  const Tensor noisy = poisoned_tensor(backend(), 1, samples, Precision::fp32),
               clean = poisoned_tensor(backend(), 1, samples, Precision::fp32);
  const Buffer<int64_t> counter(backend(), 1);
  mixer.prepare(0);
  mixer.mix_samples(counter.data(), noisy, clean);
  Reference expected = reference_of(backend(), clean);
  EXPECT_TRUE(expected.leftCols(1500).isZero(0));
  for (int i = 1500; i < samples; ++i) expected(i) = tape[i];
  EXPECT_TRUE(matches(backend(), clean, expected, 1e-5));
  EXPECT_TRUE(matches(backend(), noisy, 2 * expected, 1e-5));
}

TEST_P(Mixing, ACodecAddsTheNoiseAskedForToTheNoisySideAlone) {
  MixerOptions options = plain_options();
  const Spectra before = mix_with(options);
  options.codec_probability = 1;
  options.codec_snr_db = {20, 20};
  const Spectra after = mix_with(options);
  EXPECT_NEAR(20 * std::log10(relative_error(after.noisy, before.noisy)), -20, 1.5);
  EXPECT_TRUE((after.clean == before.clean).all());
}

TEST_P(Mixing, ClippingCutsTheNoisySideAtTheLevelAskedFor) {
  MixerOptions options = plain_options();
  options.snr_db = {0, 0};
  options.clipping_probability = 1;
  options.clipping_db = {0, 0};
  Mixer mixer = make_dynamic_mixer(backend(), kFraming, {3, 60}, small_corpus(), options, 1);
  const Tensor noisy(backend(), 3, 60 * kFraming.hop), clean(backend(), 3, 60 * kFraming.hop);
  const Buffer<int64_t> counter(backend(), 1);
  mixer.prepare(0);
  mixer.mix_samples(counter.data(), noisy, clean);
  const double ceiling = std::sqrt(2 * 0.01);
  for (const double peak : reference_of(backend(), noisy).abs().rowwise().maxCoeff().eval())
    EXPECT_NEAR(peak, ceiling, 1e-5);
  EXPECT_GT(reference_of(backend(), clean).abs().maxCoeff(), 1.5 * ceiling);
}

TEST_P(Mixing, ADcOffsetOfEitherSignIsOnTheNoisySideAlone) {
  constexpr int kClips = 12;
  MixerOptions options = plain_options();
  options.clean_probability = options.dc_probability = 1;
  options.dc_db = {20, 20};
  Mixer mixer = make_dynamic_mixer(backend(), kFraming, {kClips, 20}, small_corpus(), options, 1);
  const Tensor noisy(backend(), kClips, 20 * kFraming.hop), clean(backend(), kClips, 20 * kFraming.hop);
  const Buffer<int64_t> counter(backend(), 1);
  mixer.prepare(0);
  mixer.mix_samples(counter.data(), noisy, clean);
  const Reference offsets = reference_of(backend(), noisy) - reference_of(backend(), clean);
  EXPECT_LT((offsets.abs() - 1).abs().maxCoeff(), 1e-4);
  EXPECT_LT(offsets.minCoeff() * offsets.maxCoeff(), 0);
}

TEST_P(Mixing, ADistantBackgroundPassesThroughARoomAndTheSpeechDoesNot) {
  const auto mix = [&](double distant_probability, const Take& room) {
    MixerOptions options = plain_options();
    options.babble_probability = 1;
    options.distant_probability = distant_probability;
    return mix_with(options, {4, 33}, {.rooms = {room}});
  };
  const auto rooms = small_corpus().rooms;
  const Spectra first = mix(1, rooms[0]), second = mix(1, rooms[1]);
  EXPECT_TRUE((first.clean == second.clean).all());
  EXPECT_GT(relative_error(first.noisy - first.clean, second.noisy - second.clean), 0.1);
  EXPECT_TRUE((mix(0, rooms[0]).noisy == mix(0, rooms[1]).noisy).all());
}

TEST(Tapes, AreDrawnByTheirWeightsAndNeverPastTheirEnds) {
  Tape tape({1000, 100000});
  tape.weigh({1000, 90000}, 1);
  tape.weigh({91000, 10000}, 9);
  Random random(1, RandomUse::mixing);
  int in_second = 0;
  for (int draw = 0; draw < 4000; ++draw) {
    const int64_t first = tape.draw(random, 600);
    ASSERT_TRUE(first >= 1000 && first + 600 <= 101000) << first;
    in_second += first + 300 >= 91000 ? 1 : 0;
  }
  EXPECT_NEAR(in_second, 2000, 120);
}

TEST_P(Mixing, AClipDependsOnlyOnTheSeedAndTheStepOnEveryDevice) {
  const MixerOptions options{.hum_probability = 0.3,
                             .wind_probability = 0.3,
                             .whisper_probability = 0.3,
                             .thin_voice_probability = 0.3,
                             .room_probability = 0.5,
                             .synthetic_rooms = 4,
                             .transient_probability = 0.3,
                             .level_change_probability = 0.5};
  const auto mixer_for = [&](TrainingBackend& on, uint64_t seed) {
    return make_dynamic_mixer(on, kFraming, {12, 33}, small_corpus(), options, seed);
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
  Mixer near = make_dynamic_mixer(backend(), kFraming, {12, 33}, small_corpus(), {}, 1);
  Mixer far = make_dynamic_mixer(backend(), kFraming, {12, 33}, small_corpus(), {}, 1, (int64_t{1} << 32) - 30000);
  const Spectra expected = mix_step(backend(), near, 5);
  EXPECT_GT(expected.clean.abs().maxCoeff(), 0);
  EXPECT_TRUE((mix_step(backend(), far, 5).noisy == expected.noisy).all());
}

TEST_P(Mixing, CodesFramesForADenseNetworkAsTheHostDoes) {
  const std::vector<float> clean = white_noise(3000, 0.1, 1), noisy = sum_of(clean, white_noise(3000, 0.1, 2));
  const Matrix heard = log_power_spectra(noisy, kFraming);
  const auto on_device = [&](std::span<const float> samples) {
    Matrix spectra(heard.rows(), 2 * heard.cols());
    std::copy_n(exact_spectra(samples, kFraming).data(), spectra.values().size(), spectra.values().begin());
    return Tensor(backend(), spectra);
  };
  const Tensor noisy_spectra = on_device(noisy), clean_spectra = on_device(clean);
  const Normaliser normaliser{white_noise(heard.cols(), 9, 3), white_noise(heard.cols(), 0.1, 4)};
  const Buffer<float> mean(backend(), normaliser.mean), scale(backend(), normaliser.scale);
  const CodeFrames::Scaling scaling{mean.data(), scale.data()};
  for (const DenseTarget target : {DenseTarget::mask, DenseTarget::spectrum, DenseTarget::ratio_mask}) {
    const Buffer<float> inputs(backend(), heard.values().size()), targets(backend(), heard.values().size());
    backend().run({CodeFrames{noisy_spectra, clean_spectra, target, scaling, scaling, inputs.data(), targets.data()}});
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
  EXPECT_EQ(aligned_response(std::vector{0.0F, 0.01F, 3.0F, 0.0F, -4.0F, 1.0F}, 3), (Take{24575, 0, -32767}));
}

TEST(LevelledTakes, DoNotCountAnOffsetAsSound) {
  const std::vector<float> hiss = white_noise(20000, 0.01, 1);
  const std::vector<float> offset(hiss.size(), 0.1F);
  const Take expected = levelled_take(hiss);
  const Take found = levelled_take(sum_of(hiss, offset));
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], 0.03 * kTapeDeviation) << i;
  EXPECT_TRUE(levelled_take(offset).empty());
}

}  // namespace
}  // namespace quell
