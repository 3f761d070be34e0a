#include <cmath>
#include <cstdlib>

#include "enhance/safetensors.h"
#include "features/io/output_file.h"
#include "nnet/train/band/band_learner.h"
#include "nnet/train/optimiser.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_test.h"
#include "tests/support/gradients.h"
#include "tests/support/random_model.h"
#include "tests/support/reference.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "trainer/devices.h"

namespace quell {
namespace {

constexpr int kHop = 256;

/// The running level of each frame, in dB.
std::vector<double> levels_of(std::span<const float> samples) {
  const Reference spectra = reference_of(band_spectra(samples));
  RunningLevel level;
  std::vector<double> levels(spectra.rows());
  for (int frame = 0; frame < spectra.rows(); ++frame) {
    levels[frame] = 10 * std::log10(level.hear(static_cast<float>(2 * spectra.row(frame).square().mean())).power);
  }
  return levels;
}

/// Its level is about -60 dB.
std::vector<float> quiet_speech(int seconds, uint64_t seed) {
  std::vector<float> speech = synthetic_speech(seconds * kBandRate, kBandRate, seed);
  for (float& sample : speech) sample *= 0.0115F;
  return sum_of(speech, white_noise(std::ssize(speech), 3e-5, seed));
}

std::vector<float> with_knock(std::vector<float> samples, int start) {
  for (const float sample : white_noise(kBandRate / 5, 0.1, 9)) samples[start++] += sample;
  return samples;
}

TEST(RunningLevel, IsWithin2DbHalfASecondAfterAKnock) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const std::vector<float> speech = quiet_speech(6, seed);
    const int start = 3 * kBandRate + 1234 * static_cast<int>(seed);
    const std::vector<double> usual = levels_of(speech), knocked = levels_of(with_knock(speech, start));
    for (int frame = 0; frame < start / kHop; ++frame) ASSERT_EQ(knocked[frame], usual[frame]);
    EXPECT_GT(knocked[start / kHop + 5], usual[start / kHop + 5] + 10);
    for (size_t frame = (start + kBandRate * 7 / 10) / kHop; frame < usual.size(); ++frame) {
      ASSERT_NEAR(knocked[frame], usual[frame], 2) << "seed " << seed << ", frame " << frame;
    }
  }
}

TEST(RunningLevel, ForgetsAKnockThatOpensTheStream) {
  const std::vector<float> speech = quiet_speech(3, 1);
  const std::vector<double> usual = levels_of(speech), knocked = levels_of(with_knock(speech, 0));
  for (size_t frame = kBandRate / kHop; frame < usual.size(); ++frame) ASSERT_NEAR(knocked[frame], usual[frame], 3);
}

TEST(RunningLevel, FollowsSpeechThatStartsAfterALongQuiet) {
  std::vector<float> samples = white_noise(10 * kBandRate, 3e-6, 1);
  const std::vector<float> speech = quiet_speech(2, 1);
  samples.insert(samples.end(), speech.begin(), speech.end());
  EXPECT_NEAR(levels_of(samples).back(), levels_of(speech).back(), 6);
}

TEST(RunningLevel, IsProportionalToTheInputAndPassesOverSilenceAndNan) {
  RunningLevel plain, loud, interrupted;
  for (const float deviation : white_noise(300, 3, 1)) {
    const float power = std::exp(deviation);
    const FrameLevel expected = plain.hear(power);
    EXPECT_NEAR(loud.hear(power * 1e9F).power / 1e9 / expected.power, 1, 1e-4);
    for (int frame = 0; frame < 100; ++frame) ASSERT_GT(interrupted.hear(frame == 7 ? NAN : 0).power, 0);
    EXPECT_EQ(interrupted.hear(power).power, expected.power);
  }
}

/// A learner that has been through a batch both ways.
struct LearntBatch {
  LearntBatch(TrainingBackend& backend, const BandConfig& config, ClipShape shape, Precision precision,
              const LossOptions& loss = {})
      : model(random_band_model(config)), learner(backend, config, model.weights, shape, precision, loss) {
    fill_band_batch(backend, learner.batch(Learner::Mode::training), shape);
    const Buffer<float> of_clips(backend, shape.clips);
    learner.forward(Learner::Mode::training, of_clips.data());
    GradientKeeper keeper(backend);
    learner.backward(keeper);
    backend.join();
    losses = of_clips.download(backend);
  }

  Model model;
  BandLearner learner;
  std::vector<float> losses;
};

using BandGradients = DeviceTest;
QUELL_TEST_IN_FP32(BandGradients);

TEST_P(BandGradients, MatchFiniteDifferences) {
  LearntBatch batch(backend(), {.width = 16, .depth = 2}, {2, 9}, precision());
  expect_gradients_match_finite_differences(backend(), batch.learner);
}

TEST_P(BandGradients, MatchFiniteDifferencesWithGradedBandsAndResynthesis) {
  LearntBatch batch(backend(), {.width = 16, .depth = 2, .spacing = BandSpacing::graded}, {2, 9}, precision(),
                    {.resynthesises = true});
  expect_gradients_match_finite_differences(backend(), batch.learner);
}

using BandNetworks = DeviceTest;
QUELL_TEST_EVERYWHERE(BandNetworks);

TEST_P(BandNetworks, StreamInBlocksOfAnySizeAsTheyRunOffline) {
  constexpr ClipShape kWhole{1, 150};
  const Model model = random_band_model({.width = 24, .depth = 7});
  const BandConfig& config = model.config.band;
  const BandNetwork network(backend(), config, model.weights, precision());
  const BandActivations activations(backend(), config, kWhole, precision(), BandActivations::Use::inference);
  const Tensor noisy(backend(), kWhole.frames, 2 * kBandBins), clean(backend(), kWhole.frames, 2 * kBandBins);
  fill_band_batch(backend(), {noisy, clean}, kWhole);
  const Reference offline = reference_of(backend(), activations.forward(backend(), network.layers(), noisy, kWhole));

  BandHistory history(backend(), config, 1, precision());
  for (int done = 0; const int frames : {1, 1, 2, 7, 70, 1, 33, 35}) {
    const TensorView spectra = noisy.view().rows_from(done).first_rows(frames);
    const TensorView output = activations.forward(backend(), network.layers(), spectra, {1, frames}, &history);
    EXPECT_TRUE(matches(backend(), output, offline.middleRows(done * kBands, frames * kBands), 4 * tolerance()))
        << done;
    done += frames;
  }
}

TEST_P(BandNetworks, AreClippedAndUpdatedAllAtOnceWithDecayOnMatricesAlone) {
  const LearntBatch batch(backend(), {.width = 8, .depth = 1}, {1, 5}, precision());
  const ParameterSet& parameters = batch.learner.parameters();
  std::vector<Reference> before, gradients;
  double squares = 0;
  for (const Parameter& parameter : parameters) {
    before.push_back(reference_of(backend(), parameter.master()));
    squares += gradients.emplace_back(reference_of(backend(), parameter.gradient())).square().sum();
  }
  constexpr float kLimit = 0.01F;
  ASSERT_GT(std::sqrt(squares), kLimit);
  Optimiser optimiser(backend(), {{.weight_decay = 0.01F}, {.peak_rate = 10}, kLimit}, parameters);
  const Buffer<int64_t> step(backend(), 1);
  optimiser.begin_updates(step.data());
  optimiser.finish_updates();
  for (int index = 0; const Parameter& parameter : parameters) {
    const Reference expected =
        before[index] * (parameter.is_decayed() ? 0.9 : 1) - 10 * kLimit / std::sqrt(squares) * gradients[index];
    EXPECT_TRUE(matches(backend(), parameter.master(), expected, 1e-5)) << parameter.name();
    EXPECT_TRUE(matches(backend(), parameter.operand(), expected, tolerance())) << parameter.name();
    ++index;
  }
}

using BandNetworksOnAGpu = DeviceTest;
QUELL_TEST_ON(BandNetworksOnAGpu, DeviceCase{"cuda"}, DeviceCase{"cuda", Precision::bf16});

TEST_P(BandNetworksOnAGpu, HaveTheLossesAndGradientsOfTheCpu) {
  const auto cpu = open_cpu()->open_training_backend(kThreads);
  for (const BandSpacing spacing : {BandSpacing::even, BandSpacing::graded}) {
    const BandConfig config{.spacing = spacing};
    // After resynthesis, merely rounding these weights to bf16 moves a gradient by a third, even on the CPU: a few bins
    // cancel to near zero, where compression is steep.
    const LossOptions loss{.resynthesises = spacing == BandSpacing::graded && precision() == Precision::fp32};
    const LearntBatch expected(*cpu, config, {3, 70}, Precision::fp32, loss);
    const LearntBatch found(backend(), config, {3, 70}, precision(), loss);
    EXPECT_LT(max_difference(found.losses, expected.losses), tolerance());
    for (const Parameter& parameter : found.learner.parameters()) {
      const TensorView wanted = expected.learner.parameters().find(parameter.name()).gradient();
      EXPECT_TRUE(matches(backend(), parameter.gradient(), reference_of(*cpu, wanted), 20 * tolerance()))
          << parameter.name();
    }
  }
}

TEST(BandPeer, PyTorchGivesTheSameOutputAndGradients) {
  const char* shared = std::getenv("QUELL_SHARED");
  const char* source = std::getenv("QUELL_SOURCE");
  if (shared == nullptr || source == nullptr)
    GTEST_SKIP() << "needs QUELL_SOURCE, QUELL_SHARED with peers/band_torch.py, and PyTorch";
  constexpr ClipShape kShape{2, 100};
  const auto backend = open_cpu()->open_training_backend(2);
  const LearntBatch batch(*backend, {}, kShape, Precision::fp32);
  const Batch spectra = batch.learner.batch(Learner::Mode::training);
  // The learner's own weights: packed ones take the fused kernels, whose rounding puts some ReLUs on the other side.
  const BandLayers layers({}, [&](const std::string& name) { return batch.learner.parameters().find(name).operand(); });
  const BandActivations activations(*backend, {}, kShape, Precision::fp32, BandActivations::Use::training);

  Weights arrays = batch.model.weights;
  arrays.set_matrix("output", download(*backend, activations.forward(*backend, layers, spectra.input, kShape)));
  arrays.set_matrix("features", download(*backend, activations.features()));
  const HalfScratch inside = activations.scratch(kShape.rows());
  for (int block = 0; const auto& [time, band] : layers.blocks) {
    backend->Backend::time_half(activations.input_of(2 * block), time, kShape, {}, inside, inside.narrow);
    arrays.set_matrix(fmt::format("relu.{}", 2 * block), download(*backend, inside.hidden));
    arrays.set_matrix(fmt::format("relu.{}", 2 * block + 1), download(*backend, inside.wide));
    ++block;
  }
  arrays.set_matrix("noisy", download(*backend, spectra.input));
  arrays.set_matrix("clean", download(*backend, spectra.target));
  arrays.set_vector("losses", batch.losses);
  for (const Parameter& parameter : batch.learner.parameters()) {
    arrays.set_matrix("gradient." + parameter.name(), download(*backend, parameter.gradient()));
  }
  const ScratchFolder folder;
  write_file(folder / "batch.safetensors", encode_safetensors(arrays, {}));
  const auto script = std::filesystem::path(source) / "tests/nnet/compare_band.py";
  const RunResult result = run_process({"python3", script, shared, folder / "batch.safetensors"});
  EXPECT_EQ(result.status, 0) << result;
  std::cout << result.out;
}

}  // namespace
}  // namespace quell
