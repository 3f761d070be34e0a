#include <future>
#include <set>

#include "tests/support/device_test.h"
#include "tests/support/errors.h"
#include "tests/support/gradients.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "trainer/dense/dense_task.h"
#include "trainer/dense/frame_dataset.h"
#include "trainer/devices.h"
#include "trainer/training_loop.h"

namespace quell {
namespace {

TrainConfig small_config(Precision precision, int64_t steps) {
  TrainConfig config{
      .model = {}, .steps = steps, .batch = 64, .seed = 7, .precision = precision, .dropout = {0.1F, 0.2F}};
  config.model.rate = 8000;
  config.model.dense = {.hidden = {97, 130}, .context = 3};
  config.model.resolve();
  return config;
}

struct TrainingRun final : RunOutput {
  TrainingRun(const Device& device, const TrainConfig& config, int threads = 2, const LoopOptions& loop = {1, 1000},
              int held_out = 3) {
    const auto backend = device.open_training_backend(threads);
    const Framing framing = config.model.framing();
    Reporter silent;
    TaskContext context(device, *backend, threads, silent);
    Task task = make_dense_task(context, config, corpus_of(synthetic_frame_pairs(framing, 24, 0)),
                                synthetic_frame_pairs(framing, held_out, 100));
    const OptimiserOptions optimiser = config.optimiser_for(task.dataset->steps_per_epoch());
    Trainer trainer(*backend, std::move(task), optimiser);
    run_training(trainer, loop, *this, silent);
  }

  void log(const LogEntry& entry) override { entries.push_back(entry); }
  void keep(Weights kept) override {
    weights = std::move(kept);
    kept_at_entry = entries.size();
  }

  std::vector<LogEntry> entries;
  Weights weights;
  size_t kept_at_entry = 0;
};

using Gradients = DeviceTest;
QUELL_TEST_IN_FP32(Gradients);

TEST_P(Gradients, OfTheDenseNetworkMatchFiniteDifferences) {
  const Buffer<int64_t> step(backend(), 1);
  for (const auto& [hidden, output] : {std::pair{Activation::sigmoid, Activation::linear},
                                       {Activation::relu, Activation::sigmoid},
                                       {Activation::linear, Activation::linear}}) {
    const DenseShape shape{{21, 33, 17, 9}, hidden, output};
    DenseLearner learner(backend(), shape, dense_graph(shape).first_weights(1), 129, precision(), {0, 0.2F},
                         {2, step.data()});
    const Batch batch = learner.batch(Learner::Mode::training);
    upload(backend(), random_matrix(129, 21, 3), batch.input);
    upload(backend(), random_matrix(129, 9, 4), batch.target);
    expect_gradients_match_finite_differences(backend(), learner);
  }
}

using Training = DeviceTest;
QUELL_TEST_EVERYWHERE(Training);

TEST_P(Training, LearnsEitherTargetWithEitherOptimiser) {
  for (const DenseTarget target : {DenseTarget::mask, DenseTarget::spectrum}) {
    TrainConfig config = small_config(precision(), 300);
    config.model.dense.target = target;
    if (target == DenseTarget::spectrum) config.optimiser = {{OptimiserKind::sgd}, {.peak_rate = 0.03F}};
    const TrainingRun run(device(), config);
    EXPECT_LT(run.entries.back().validation->loss, 0.35 * run.entries.front().loss);
  }
}

TEST_P(Training, GivesTheSameBytesAgainAlsoOnTwoThreadsAtOnce) {
  const TrainConfig config = small_config(precision(), 60);
  const auto train = [&](int threads) { return TrainingRun(device(), config, threads).weights; };
  const Weights alone = train(2);
  auto first = std::async(std::launch::async, train, 1);
  auto second = std::async(std::launch::async, train, 3);
  EXPECT_TRUE(first.get() == alone);
  EXPECT_TRUE(second.get() == alone);

  TrainConfig reseeded = config;
  ++reseeded.seed;
  EXPECT_FALSE(TrainingRun(device(), reseeded).weights == alone);
}

TEST_P(Training, ValidationDoesNotDependOnTheBatchSize) {
  TrainConfig config = small_config(precision(), 1);
  config.optimiser.schedule.peak_rate = 0;
  const Validation small = *TrainingRun(device(), config).entries.back().validation;
  config.batch = 2049;  // Larger than the whole corpus.
  const Validation large = *TrainingRun(device(), config).entries.back().validation;
  EXPECT_NEAR(large.loss, small.loss, tolerance() * small.loss);
  EXPECT_EQ(large.worst_file, small.worst_file);
  EXPECT_GT(small.worst_file_loss, small.loss);
}

TEST_P(Training, StopsWhenTheLossIsNotFinite) {
  TrainConfig config = small_config(precision(), 100);
  config.model.dense.target = DenseTarget::spectrum;
  config.optimiser = {{OptimiserKind::sgd}, {.peak_rate = 1e6}};
  EXPECT_THAT([&] { return TrainingRun(device(), config); }, fails_with("diverged", "learning-rate"));
}

using BothDevices = DeviceTest;
QUELL_TEST_ON(BothDevices, DeviceCase{"cuda"});

TEST_P(BothDevices, GiveTheSameLossesOver100StepsWithDropout) {
  for (const OptimiserKind kind : {OptimiserKind::sgd, OptimiserKind::adamw}) {
    TrainConfig config = small_config(Precision::fp32, 100);
    config.optimiser = {{kind}, {.peak_rate = kind == OptimiserKind::sgd ? 0.1F : 1e-3F}};
    const TrainingRun gpu(device(), config);
    const TrainingRun cpu(*open_cpu(), config);
    ASSERT_EQ(gpu.entries.size(), 100);
    for (size_t i = 0; i < gpu.entries.size(); ++i)
      EXPECT_NEAR(gpu.entries[i].loss / cpu.entries[i].loss, 1, 1e-3) << i;
  }
}

TEST(TrainingLoop, KeepsTheBestByValidationOrElseTheLast) {
  TrainConfig config = small_config(Precision::fp32, 40);
  config.optimiser.schedule = {.peak_rate = 0.3F, .warmup_steps = 40};  // Learns at first, then falls apart.
  const TrainingRun run(*open_cpu(), config, 1, {100, 2});
  const auto best =
      std::ranges::min_element(run.entries, {}, [](const LogEntry& entry) { return entry.validation->loss; });
  ASSERT_LT(best->step, 40);
  EXPECT_EQ(run.entries[run.kept_at_entry].step, best->step);

  const TrainingRun unvalidated(*open_cpu(), config, 1, {100, 2}, 0);
  EXPECT_EQ(unvalidated.entries[unvalidated.kept_at_entry].step, 40);
}

using Datasets = DeviceTest;
QUELL_TEST_IN_FP32(Datasets);

TEST_P(Datasets, AnEpochShowsEveryFrameOnceInANewOrderAcrossUtterances) {
  TrainConfig config = small_config(Precision::fp32, 10);
  config.batch = 20;
  config.model.dense = {.hidden = {8}, .context = 1, .noise_frames = 0, .target = DenseTarget::spectrum};
  config.model.resolve();
  std::vector<FramePair> pairs;
  for (int utterance = 0; utterance < 4; ++utterance) {
    Matrix numbers(25, 129);
    for (int frame = 0; frame < 25; ++frame) std::ranges::fill(numbers.row(frame), 25 * utterance + frame);
    pairs.push_back({"", numbers, numbers});
  }
  Reporter silent;
  TaskContext context(device(), backend(), kThreads, silent);
  const Task task = make_dense_task(context, config, corpus_of(pairs), {});
  Dataset& dataset = *task.dataset;
  const Tensor input(backend(), 20, 129);
  const Tensor target(backend(), 20, 129);
  const Buffer<int64_t> counter(backend(), 1);
  std::vector<float> epochs[2];
  for (int64_t step = 0; step < 10; ++step) {
    counter.upload(backend(), {&step, 1});
    dataset.prepare(step);
    dataset.fill({input, target}, counter.data());
    backend().join();
    const Matrix frames = download(backend(), input);
    EXPECT_EQ(download(backend(), target), frames);
    EXPECT_GT(std::ranges::max(frames.values()) - std::ranges::min(frames.values()), 50 / 28.86);  // Normalised.
    epochs[step / 5].insert(epochs[step / 5].end(), frames.values().begin(), frames.values().end());
  }
  EXPECT_NE(epochs[0], epochs[1]);
  for (const auto& epoch : epochs) EXPECT_EQ(std::set(epoch.begin(), epoch.end()).size(), 100);
}

}  // namespace
}  // namespace quell
