#include "trainer/dense_task.h"

#include <algorithm>
#include <mutex>

#include "nnet/dense_coding.h"
#include "trainer/frame_dataset.h"

namespace quell {
namespace {

Normaliser normaliser_of(const std::vector<FramePair>& pairs, Matrix FramePair::* side, ThreadPool& pool) {
  // A fixed number of parts, so that the sums do not depend on the number of threads.
  constexpr int kParts = 64;
  std::vector parts(kParts, ColumnMoments((pairs.front().*side).cols()));
  pool.for_each(kParts, [&](int64_t part) {
    for (size_t index = part; index < pairs.size(); index += kParts) parts[part].add(pairs[index].*side);
  });
  for (int part = 1; part < kParts; ++part) parts.front().add(parts[part]);
  return parts.front().normaliser();
}

DenseCoding coding_for(const std::vector<FramePair>& pairs, DenseTarget target, ThreadPool& pool) {
  DenseCoding coding{target, normaliser_of(pairs, &FramePair::noisy, pool)};
  if (target == DenseTarget::spectrum) coding.output = normaliser_of(pairs, &FramePair::clean, pool);
  return coding;
}

/// One thread uploads while the others code. Each pair is freed as it goes, so the corpus is never held twice.
std::shared_ptr<const FrameCorpus> move_to_device(Backend& backend, std::vector<FramePair>& pairs,
                                                  const DenseConfig& config, const DenseCoding& coding,
                                                  ThreadPool& pool) {
  std::vector<int64_t> lengths(pairs.size());
  std::ranges::transform(pairs, lengths.begin(), [](const FramePair& pair) { return pair.noisy.rows(); });
  const int bins = pairs.front().noisy.cols();
  const auto corpus = std::make_shared<FrameCorpus>(backend, config.layout(bins), bins, lengths);
  std::mutex uploading;
  pool.for_each(std::ssize(pairs), [&](int64_t index) {
    Matrix inputs = std::move(pairs[index].noisy);
    Matrix targets = std::move(pairs[index].clean);
    for (int64_t row = 0; row < inputs.rows(); ++row) coding.to_target(inputs.row(row), targets.row(row));
    coding.input.apply(inputs);
    const std::lock_guard lock(uploading);
    corpus->upload(backend, static_cast<int>(index), inputs, targets);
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
                     std::vector<FramePair> validation, ThreadPool& pool) {
  const DenseConfig& dense = config.model.dense;
  const DenseShape shape = dense.shape(config.model.framing().bins());
  Task task{.step = Buffer<int64_t>(backend, 1)};
  task.learner = std::make_unique<DenseLearner>(
      backend, shape, config.initial ? *config.initial : initial_dense_weights(shape, config.seed), config.batch,
      config.precision.value(), config.dropout.for_layers(shape.layers(), config.seed, task.step.data()));

  const DenseCoding coding = config.initial ? DenseCoding::load(*config.initial, dense.target, shape.sizes.back())
                                            : coding_for(training, dense.target, pool);
  coding.store(task.fixed_weights);
  task.dataset =
      shuffled_dataset(backend, move_to_device(backend, training, dense, coding, pool), config.batch, config.seed);
  if (!validation.empty()) {
    task.validator =
        make_validator(backend, move_to_device(backend, validation, dense, coding, pool), validation, config.batch);
  }
  return task;
}

}  // namespace quell
