#include "trainer/benchmark.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/stopwatch.h"
#include "trainer/band/band_task.h"
#include "trainer/dense/dense_task.h"
#include "trainer/trainer.h"

namespace quell {
namespace {

/// Copies are as costly to gather as fresh values, and far quicker to make.
template <class Item>
Corpus<Item> repeated(std::vector<Item> distinct, int64_t length) {
  Corpus<Item> corpus{.what = "random data"};
  corpus.lengths.assign(divide_up(length, length_of(distinct.front())), length_of(distinct.front()));
  corpus.read = [distinct = std::move(distinct)](int64_t index, Reporter&) {
    return distinct[index % distinct.size()];
  };
  return corpus;
}

Corpus<FramePair> random_pairs(int64_t frames, int bins, ThreadPool& pool) {
  constexpr int kSentenceFrames = 200;
  constexpr int64_t kDistinct = 64;
  std::vector<FramePair> pairs(std::min(kDistinct, divide_up(frames, kSentenceFrames)));
  pool.for_each(std::ssize(pairs), [&](int64_t index) {
    Random random(0, RandomUse::synthetic_data, index);
    for (Matrix* side : {&pairs[index].noisy, &pairs[index].clean}) {
      *side = Matrix(kSentenceFrames, bins);
      for (float& value : side->values()) value = static_cast<float>(random.normal());
    }
  });
  return repeated(std::move(pairs), frames);
}

/// Half speech and half noise, and a room as long as any may be.
MixCorpus random_corpus(int64_t frames, const TrainConfig& config) {
  const Framing framing = config.model.framing();
  Random random(0, RandomUse::synthetic_data, 1);
  std::vector<float> samples(10 * framing.rate);
  for (float& sample : samples) sample = static_cast<float>(random.normal());
  const Corpus<WeightedTake> tape =
      repeated<WeightedTake>({{levelled_take(samples)}}, divide_up(frames * framing.hop, 2));
  MixCorpus corpus{tape, tape};
  if (config.mixing.room_probability > 0)
    corpus.rooms = {aligned_response(samples, std::lround(config.mixing.room_seconds * framing.rate))};
  return corpus;
}

Task random_task(TaskContext& context, const TrainConfig& config, int64_t frames) {
  if (config.model.network == NetworkKind::band)
    return make_band_task(context, config, random_corpus(frames, config), {});
  TrainConfig timed = config;
  timed.pretraining.epochs = 0;
  return make_dense_task(context, timed, random_pairs(frames, config.model.framing().bins(), context.threads), {});
}

/// Leaves a task's first batch in place.
class FirstBatch final : public Dataset {
 public:
  explicit FirstBatch(Task& task) : source_(std::move(task.dataset)) {
    source_->prepare(0);
    source_->fill(task.learner->batch(Learner::Mode::training), task.step.data());
  }

  int64_t steps_per_epoch() const override { return source_->steps_per_epoch(); }
  void prepare(int64_t /*step*/) override {}
  void fill(const Batch& /*batch*/, const int64_t* /*step*/) override {}

 private:
  std::unique_ptr<Dataset> source_;
};

double seconds_per_step(Trainer& trainer, int64_t steps) {
  const Stopwatch watch;
  for (int64_t step = 0; step < steps; ++step) trainer.step();
  // Arithmetic on NaN draws less power, so a diverged run would look faster than it is.
  if (!std::isfinite(trainer.take_mean_loss())) throw Error("training diverged on random data; lower learning-rate");
  return watch.seconds() / static_cast<double>(steps);
}

}  // namespace

StepTiming time_training_step(const Device& device, const TrainConfig& config, int64_t corpus_frames,
                              bool draws_batches, int threads) {
  const auto backend = device.open_training_backend(threads);
  Reporter silent;
  TaskContext context(device, *backend, threads, silent);
  Task task = random_task(context, config, corpus_frames);
  if (!draws_batches) task.dataset = std::make_unique<FirstBatch>(task);
  OptimiserOptions optimiser = config.optimiser_for(task.dataset->steps_per_epoch());
  optimiser.schedule.total_steps = std::numeric_limits<int64_t>::max();
  Trainer trainer(*backend, std::move(task), optimiser);

  // As many steps between waits as training takes by default, unless that would take long.
  constexpr double kMostSteps = 100;
  constexpr double kLongestRun = 1;
  seconds_per_step(trainer, 1);
  const auto steps = static_cast<int64_t>(std::clamp(kLongestRun / seconds_per_step(trainer, 1), 1.0, kMostSteps));
  seconds_per_step(trainer, steps);
  std::array<double, 5> runs{};
  for (double& run : runs) run = seconds_per_step(trainer, steps);
  std::ranges::sort(runs);
  return {runs[runs.size() / 2], trainer.frames_per_step()};
}

}  // namespace quell
