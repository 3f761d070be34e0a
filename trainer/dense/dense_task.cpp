#include "trainer/dense/dense_task.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "trainer/dense/frame_dataset.h"
#include "trainer/dense/global_variance.h"
#include "trainer/dense/pretraining.h"

namespace quell {
namespace {

/// Pairs from all over the corpus, which take a small share of the pool's memory.
std::vector<FramePair> sample_of(TaskContext& context, const Corpus<FramePair>& corpus, const ShardPlan& plan) {
  const int64_t frames = std::clamp<int64_t>(plan.request().capacity / 8, 1 << 12, 1 << 17);
  const int64_t files = std::ssize(corpus.lengths);
  return corpus.read_sample(context, std::min(divide_up(frames * files, plan.total_length()), files));
}

/// One thread uploads while the others code. Each pair is freed as it goes.
std::unique_ptr<Validator> make_validator(TaskContext& context, std::vector<FramePair> pairs, const FrameFormat& format,
                                          const DenseTargets& targets, int batch_size) {
  if (pairs.empty()) return nullptr;
  std::vector<int64_t> lengths(pairs.size());
  std::ranges::transform(pairs, lengths.begin(), [](const FramePair& pair) { return length_of(pair); });
  const auto corpus = std::make_shared<FixedFrames>(context.backend, format, lengths);
  std::vector<std::string> names(pairs.size());
  std::vector<Segment> files(pairs.size());
  std::mutex uploading;
  context.threads.for_each(std::ssize(pairs), [&](int64_t index) {
    FramePair pair = std::move(pairs[index]);
    const Matrix wanted = targets.of(pair);
    targets.coding().input.apply(pair.noisy);
    names[index] = pair.name;
    files[index] = corpus->utterances()[index].span;
    const std::scoped_lock lock(uploading);
    corpus->upload(context.backend, corpus->utterances()[index], pair.noisy, wanted);
  });
  return std::make_unique<Validator>(
      context.backend, dataset_in_order(context.backend, corpus, batch_size, windows_of(corpus->utterances())),
      batch_size, std::move(files), std::move(names));
}

}  // namespace

Task make_dense_task(TaskContext& context, const TrainConfig& config, Corpus<FramePair> training,
                     std::vector<FramePair> validation) {
  TrainingBackend& backend = context.backend;
  const DenseConfig& dense = config.model.dense;
  const int bins = config.model.framing().bins();
  const DenseShape shape = dense.shape(bins);
  const FrameFormat format{dense.layout(bins), shape.target_size(), dense.noise_frames};
  const Segment rows = context.ranks.share_of(config.batch);
  const auto batch = static_cast<int>(rows.count);

  ShardPlan plan =
      training.plan(context, config.pool_request((bins + format.target_size) * sizeof(float) + sizeof(Window)));
  const auto targets_from = [&](const std::vector<FramePair>& pairs) {
    return DenseTargets(config.model, config.initial, pairs, context.threads);
  };
  const DenseTargets targets =
      plan.is_whole() ? targets_from(training.held) : targets_from(sample_of(context, training, plan));
  const auto frames = std::make_shared<FramePool>(context, std::move(training), std::move(plan), format, targets);
  Task task{.step = Buffer<int64_t>(backend, 1)};
  targets.coding().store(task.fixed_weights);
  task.dataset = shuffled_dataset(backend, frames, batch);
  task.validator = make_validator(context, std::move(validation), format, targets, batch);

  Weights initial = config.initial ? *config.initial : dense_graph(shape).first_weights(config.seed);
  if (!config.initial && config.pretraining.epochs > 0) pretrain(context, config, frames, initial);
  const DropoutSeed seed{static_cast<uint64_t>(config.seed), task.step.data(), static_cast<int>(rows.first)};
  auto learner =
      std::make_unique<DenseLearner>(backend, shape, initial, batch, config.precision.value(), config.dropout, seed);
  // Measured whether or not the model equalises, so that this can be chosen when it is used.
  if (dense.target == DenseTarget::spectrum) {
    task.add_measured_weights = [&backend, &network = *learner, frames, bins](Weights& weights) {
      measure_variance_ratios(backend, network, frames->store(), frames->windows(), bins).store(weights);
    };
  }
  task.learner = std::move(learner);
  return task;
}

}  // namespace quell
