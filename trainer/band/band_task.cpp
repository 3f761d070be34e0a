#include "trainer/band/band_task.h"

#include <algorithm>
#include <utility>

#include "trainer/band/band_learner.h"
#include "trainer/band/paired_clips.h"
#include "trainer/mixing/mixed_clips.h"

namespace quell {
namespace {

/// Mixes each step's clips during the step before, since mixing alone leaves most of a GPU idle.
class MixedDataset final : public Dataset {
 public:
  MixedDataset(TaskContext& context, const TrainConfig& config, MixCorpus corpus)
      : backend_(context.backend),
        clips_(context, config, std::move(corpus)),
        steps_per_epoch_(std::max<int64_t>(clips_.speech_samples() / config.clip_samples() / config.batch, 1)),
        counter_(backend_, 1) {}

  int64_t steps_per_epoch() const override { return steps_per_epoch_; }

  void prepare(int64_t step) override {
    backend_.await_background();
    if (step != planned_) {
      plan(step);
      start_mixing();
    }
    plan(step + 1);
  }

  void fill(const Batch& batch, const int64_t* step) override {
    clips_.mixer().finish_samples(step, batch.input, batch.target);
    backend_.in_background([&] { start_mixing(); });
  }

 private:
  void plan(int64_t step) {
    clips_.prepare(planned_ = step);
    counter_.upload(backend_, {&planned_, 1});
  }

  void start_mixing() const { clips_.mixer().start_samples(counter_.data()); }

  TrainingBackend& backend_;
  MixedClips clips_;
  int64_t steps_per_epoch_;
  int64_t planned_ = -1;
  Buffer<int64_t> counter_;  ///< Its copy on the device.
};

Task task_with(TaskContext& context, const TrainConfig& config, std::unique_ptr<Dataset> dataset,
               std::span<const ClipPair> validation) {
  TrainingBackend& backend = context.backend;
  const ClipShape shape = config.clip_shape(context.ranks);
  Task task{.step = Buffer<int64_t>(backend, 1), .frames_per_example = shape.frames};
  const auto first_clip = static_cast<int>(context.ranks.share_of(config.batch).first);
  const BandLearner::Setup setup{shape.clips,
                                 config.clip_samples(),
                                 config.loss,
                                 {.precision = config.precision.value()},
                                 {static_cast<uint64_t>(config.seed), task.step.data(), first_clip}};
  task.learner = std::make_unique<BandLearner>(
      backend, config.model, config.initial ? *config.initial : config.model.graph().first_weights(config.seed), setup);
  task.dataset = std::move(dataset);
  task.validator = make_clip_validator(context, config, validation);
  return task;
}

}  // namespace

Task make_band_task(TaskContext& context, const TrainConfig& config, MixCorpus training,
                    std::span<const ClipPair> validation) {
  return task_with(context, config, std::make_unique<MixedDataset>(context, config, std::move(training)), validation);
}

Task make_band_task(TaskContext& context, const TrainConfig& config, Corpus<ClipPair> training,
                    std::span<const ClipPair> validation) {
  return task_with(context, config, shuffled_clips(context, config, std::move(training)), validation);
}

}  // namespace quell
