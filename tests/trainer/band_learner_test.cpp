#include <cmath>
#include <cstdlib>

#include "io/output_file.h"
#include "nnet/file/safetensors.h"
#include "nnet/layers/layers.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_test.h"
#include "tests/support/gradients.h"
#include "tests/support/random_model.h"
#include "tests/support/reference.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "trainer/band/band_learner.h"
#include "trainer/devices.h"
#include "trainer/optimisers/optimiser.h"

namespace quell {
namespace {

/// A learner that has been through a batch both ways.
struct LearntBatch {
  LearntBatch(TrainingBackend& backend, Model given, int clips, int hops, const PassOptions& pass,
              const LossOptions& loss = {})
      : model(std::move(given)),
        learner(backend, model.config, model.weights, {clips, hops * *model.config.hop, loss, pass}) {
    fill_band_batch(backend, learner.batch(Learner::Mode::training), model.config.rate);
    const Buffer<float> of_clips(backend, clips);
    learner.forward(Learner::Mode::training, of_clips.data());
    if (loss.resynthesises) enhanced = download(backend, learner.loss().enhanced());
    GradientKeeper keeper(backend);
    learner.backward(keeper);
    backend.join();
    losses = of_clips.download(backend);
  }

  Model model;
  BandLearner learner;
  Matrix enhanced;
  std::vector<float> losses;
};

const BandConfig studio{
    .block = {"recurrence", "band-gate", "backward-recurrence", "band-gate"}, .width = 128, .depth = 4};

using BandGradients = DeviceTest;
QUELL_TEST_IN_FP32(BandGradients);

TEST_P(BandGradients, MatchFiniteDifferencesThroughEveryLayerAndTheWholeLoss) {
  LearntBatch batch(backend(), random_band_model({.block = layer_names(), .width = 16, .depth = 1}, 24000), 2, 8, {});
  expect_gradients_match_finite_differences(backend(), batch.learner);
}

using BandNetworks = DeviceTest;
QUELL_TEST_EVERYWHERE(BandNetworks);

TEST_P(BandNetworks, HaveTheSameGradientsWhetherTheirInsidesAreKeptOrFoundAgain) {
  const Model model = random_band_model({.block = layer_names(), .width = 24, .depth = 2}, 8000);
  const LearntBatch kept(backend(), model, 2, 12, {.precision = precision()});
  const LearntBatch again(backend(), model, 2, 12, {.precision = precision(), .kept_bytes = 0});
  const Matrix expected = download(backend(), kept.learner.parameters().gradients());
  EXPECT_GT(reference_of(expected).abs().maxCoeff(), 0);
  EXPECT_EQ(download(backend(), again.learner.parameters().gradients()), expected);
}

TEST_P(BandNetworks, ClipALongGradientToItsLimit) {
  const Tensor values = random_tensor(backend(), 2501, 128, Precision::fp32, 1);
  const Reference before = reference_of(backend(), values);
  backend().clip_norm(values, 1e4);
  EXPECT_TRUE(matches(backend(), values, before, 0));
  backend().clip_norm(values, 2);
  EXPECT_TRUE(matches(backend(), values, before * 2 / before.matrix().norm(), 1e-5));
}

TEST_P(BandNetworks, AreClippedAndUpdatedAllAtOnceWithDecayOnMatricesAlone) {
  const LearntBatch batch(backend(), random_band_model({.width = 8, .depth = 1}), 1, 5, {.precision = precision()});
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

/// The largest error of any parameter's gradient, against its own size.
double worst_gradient_error(Backend& backend, const LearntBatch& found, Backend& other, const LearntBatch& expected) {
  double worst = 0;
  for (size_t index = 0; const Parameter& parameter : found.learner.parameters()) {
    const double error = relative_error(reference_of(backend, parameter.gradient()),
                                        reference_of(other, expected.learner.parameters()[index++].gradient()));
    if (!(error <= worst)) worst = error;
  }
  return worst;
}

// The bins that overlap-add cancels lie where compression is steepest.
TEST(BandLossAfterResynthesis, HasAGradientThatRoundingTheWeightsHardlyMoves) {
  const auto cpu = open_cpu()->open_training_backend(2);
  const Model model = random_band_model({.width = 32, .depth = 2}, 16000);
  Model rounded = model;
  for (auto [name, array] : model.weights.arrays()) {
    for (float& value : array.values) value = static_cast<float>(Eigen::bfloat16(value));
    rounded.weights.set(name, array);
  }
  const auto moved_by = [&](const LossOptions& loss) {
    return worst_gradient_error(*cpu, LearntBatch(*cpu, rounded, 3, 70, {}, loss), *cpu,
                                LearntBatch(*cpu, model, 3, 70, {}, loss));
  };
  const double with_floor = moved_by({});
  EXPECT_LT(with_floor, 0.02);
  EXPECT_GT(moved_by({{.compression_floor = 0}}), 2 * with_floor);
}

using BandNetworksOnAGpu = DeviceTest;
QUELL_TEST_ON(BandNetworksOnAGpu, DeviceCase{"cuda"}, DeviceCase{"cuda", Precision::bf16});

TEST_P(BandNetworksOnAGpu, HaveTheLossesAndGradientsOfTheCpu) {
  const auto cpu = open_cpu()->open_training_backend(kThreads);
  const BandConfig taps{
      .block = {"taps", "band-gate"}, .spacing = BandSpacing::even, .features = BandFeatureKind::robust};
  for (const Model& model : {random_band_model({}), random_band_model(studio), random_band_model(taps, 16000)}) {
    const LearntBatch expected(*cpu, model, 3, 70, {});
    const LearntBatch found(backend(), model, 3, 70, {.precision = precision()});
    EXPECT_LT(max_difference(found.losses, expected.losses), tolerance());
    const double error = worst_gradient_error(backend(), found, *cpu, expected);
    EXPECT_LT(error, precision() == Precision::fp32 ? 2e-4 : 0.04)
        << model.config.band.block[0] << model.config.band.width;
  }
}

TEST(BandPeer, PyTorchGivesTheSameOutputAndGradientsForLiveAndStudio) {
  const char* shared = std::getenv("QUELL_SHARED");
  const char* source = std::getenv("QUELL_SOURCE");
  if (shared == nullptr || source == nullptr) {
    GTEST_SKIP() << "needs QUELL_SOURCE, QUELL_SHARED with peers/fullband_torch.py, and PyTorch";
  }
  const auto backend = open_cpu()->open_training_backend(2);
  for (const BandConfig& config : {BandConfig(), studio}) {
    const LearntBatch batch(*backend, random_band_model(config), 2, 60, {}, {{.compression_floor = 0}});
    const Batch clips = batch.learner.batch(Learner::Mode::training);
    Weights arrays = batch.model.weights;
    arrays.set_matrix("noisy", download(*backend, clips.input));
    arrays.set_matrix("clean", download(*backend, clips.target));
    arrays.set_matrix("enhanced", batch.enhanced);
    arrays.set_vector("losses", batch.losses);
    for (const Parameter& parameter : batch.learner.parameters()) {
      arrays.set_matrix("gradient." + parameter.name(), download(*backend, parameter.gradient()));
    }
    const ScratchFolder folder;
    write_file(folder / "batch.safetensors", encode_safetensors(arrays, {}));
    const auto script = std::filesystem::path(source) / "tests/trainer/compare_fullband.py";
    const RunResult result = run_process({"python3", script, shared, folder / "batch.safetensors"});
    EXPECT_EQ(result.status, 0) << result;
    std::cout << result.out;
  }
}

}  // namespace
}  // namespace quell
