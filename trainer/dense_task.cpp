#include "trainer/dense_task.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "trainer/dense_targets.h"
#include "trainer/frame_dataset.h"
#include "trainer/global_variance.h"
#include "trainer/pretraining.h"

namespace quell {
namespace {

/// One thread uploads while the others code. Each pair is freed as it goes, so the corpus is never held twice.
std::shared_ptr<const FrameCorpus> move_to_device(Backend& backend, std::vector<FramePair>& pairs,
                                                  const DenseConfig& config, const DenseTargets& targets,
                                                  ThreadPool& pool) {
  std::vector<int64_t> lengths(pairs.size());
  std::ranges::transform(pairs, lengths.begin(), [](const FramePair& pair) { return pair.noisy.rows(); });
  const int bins = pairs.front().noisy.cols();
  const auto corpus =
      std::make_shared<FrameCorpus>(backend, config.layout(bins), config.shape(bins).target_size(), lengths);
  std::mutex uploading;
  pool.for_each(std::ssize(pairs), [&](int64_t index) {
    FramePair pair = std::exchange(pairs[index], {pairs[index].name});
    const Matrix wanted = targets.of(pair);
    targets.coding().input.apply(pair.noisy);
    const std::scoped_lock lock(uploading);
    corpus->upload(backend, static_cast<int>(index), pair.noisy, wanted);
  });
  corpus->estimate_noise(backend, config.noise_frames);
  return corpus;
}

std::unique_ptr<Validator> make_validator(TrainingBackend& backend, const std::shared_ptr<const FrameCorpus>& corpus,
                                          const std::vector<FramePair>& pairs, int batch_size) {
  std::vector<std::string> names(pairs.size());
  std::ranges::transform(pairs, names.begin(), &FramePair::name);
  return std::make_unique<Validator>(backend, dataset_in_order(backend, corpus, batch_size, corpus->all_windows()),
                                     batch_size, corpus->utterances(), std::move(names));
}

}  // namespace

Task make_dense_task(TrainingBackend& backend, const TrainConfig& config, std::vector<FramePair> training,
                     std::vector<FramePair> validation, ThreadPool& pool, Reporter& reporter) {
  const DenseConfig& dense = config.model.dense;
  const int bins = config.model.framing().bins();
  const DenseTargets targets(config.model, config.initial, training, pool);
  const auto corpus = move_to_device(backend, training, dense, targets, pool);
  Task task{.step = Buffer<int64_t>(backend, 1)};
  targets.coding().store(task.fixed_weights);
  task.dataset = shuffled_dataset(backend, corpus, config.batch, config.seed);
  if (!validation.empty()) {
    task.validator =
        make_validator(backend, move_to_device(backend, validation, dense, targets, pool), validation, config.batch);
  }

  const DenseShape shape = dense.shape(bins);
  Weights initial = config.initial ? *config.initial : initial_dense_weights(shape, config.seed);
  if (!config.initial && config.pretraining.epochs > 0) pretrain(backend, config, corpus, initial, reporter);
  auto learner =
      std::make_unique<DenseLearner>(backend, shape, initial, config.batch, config.precision.value(),
                                     config.dropout.for_layers(shape.layers(), config.seed, task.step.data()));
  // Measured whether or not the model equalises, so that this can be chosen when it is used.
  if (dense.target == DenseTarget::spectrum) {
    task.add_measured_weights = [&backend, &network = *learner, corpus, bins](Weights& weights) {
      measure_variance_ratios(backend, network, *corpus, bins).store(weights);
    };
  }
  task.learner = std::move(learner);
  return task;
}

}  // namespace quell
