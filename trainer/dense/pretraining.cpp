#include "trainer/dense/pretraining.h"

#include <fmt/core.h>

#include "trainer/dense/rbm_learner.h"
#include "trainer/train_to_end.h"

namespace quell {
namespace {

Weights train_rbm(TaskContext& context, const TrainConfig& config, const std::shared_ptr<FramePool>& corpus,
                  const DenseShape& shape, int layer, Weights initial) {
  TrainingBackend& backend = context.backend;
  const Segment rows = context.ranks.share_of(config.batch);
  const auto batch = static_cast<int>(rows.count);
  initial.set_vector(RbmLearner::kVisibleBiasName, std::vector<float>(shape.sizes[layer]));
  Task task{.step = Buffer<int64_t>(backend, 1)};
  const UnitSampler sampler{static_cast<uint64_t>(config.seed), static_cast<uint32_t>(layer), task.step.data(),
                            static_cast<int>(rows.first)};
  task.learner = std::make_unique<RbmLearner>(backend, shape.sizes, initial, batch, config.precision.value(), sampler);
  task.dataset = shuffled_dataset(backend, corpus, batch);

  // The momentum and the weight decay that are usual for RBMs, whatever the network's own optimiser.
  const int64_t steps = task.dataset->steps_per_epoch();
  const OptimiserOptions optimiser{.rule = {.kind = OptimiserKind::sgd, .momentum = 0.9F, .weight_decay = 2e-4F},
                                   .schedule = {.peak_rate = config.pretraining.rate,
                                                .steps_per_epoch = steps,
                                                .total_steps = steps * config.pretraining.epochs}};
  Trainer trainer(backend, std::move(task), optimiser, context);
  return train_to_end(trainer, "pretrain-rate", context.reporter);
}

}  // namespace

void pretrain(TaskContext& context, const TrainConfig& config, const std::shared_ptr<FramePool>& corpus,
              Weights& weights) {
  const DenseShape shape = config.model.dense.shape(config.model.framing().bins());
  for (int layer = 0; layer + 1 < shape.layers(); ++layer) {
    context.reporter.note(fmt::format("Pre-training layer {} of {}", layer + 1, shape.layers() - 1));
    const Weights rbm = train_rbm(context, config, corpus, shape, layer, weights);
    for (const std::string& name : {DenseShape::weight_name(layer), DenseShape::bias_name(layer)}) {
      weights.set(name, rbm.arrays().at(name));
    }
  }
}

}  // namespace quell
