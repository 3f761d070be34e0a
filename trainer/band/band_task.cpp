#include "trainer/band/band_task.h"

#include <algorithm>
#include <utility>

#include "nnet/train/band/band_learner.h"
#include "trainer/band/paired_clips.h"
#include "trainer/fresh_clips.h"

namespace quell {
namespace {

class FreshDataset final : public Dataset {
 public:
  FreshDataset(Site& site, const TrainConfig& config, MixCorpus corpus)
      : clips_(site, config, std::move(corpus)),
        steps_per_epoch_(std::max<int64_t>(clips_.speech_samples() / config.clip_samples() / config.batch, 1)) {}

  int64_t steps_per_epoch() const override { return steps_per_epoch_; }
  void prepare(int64_t step) override { clips_.prepare(step); }
  void fill(const Batch& batch, const int64_t* step) override { clips_.mix(step, batch.input, batch.target); }

 private:
  FreshClips clips_;
  int64_t steps_per_epoch_;
};

Task task_with(Site& site, const TrainConfig& config, std::unique_ptr<Dataset> dataset,
               std::span<const ClipPair> validation) {
  TrainingBackend& backend = site.backend;
  const BandConfig& band = config.model.band;
  const ClipShape shape = config.clip_shape(site.ranks);
  Task task{.step = Buffer<int64_t>(backend, 1), .frames_per_example = shape.frames};
  task.learner = std::make_unique<BandLearner>(
      backend, band, config.initial ? *config.initial : initial_band_weights(band, config.seed), shape,
      config.precision.value(), config.loss);
  task.dataset = std::move(dataset);
  task.validator = make_clip_validator(site, config, validation);
  return task;
}

}  // namespace

Task make_band_task(Site& site, const TrainConfig& config, MixCorpus training, std::span<const ClipPair> validation) {
  return task_with(site, config, std::make_unique<FreshDataset>(site, config, std::move(training)), validation);
}

Task make_band_task(Site& site, const TrainConfig& config, Corpus<ClipPair> training,
                    std::span<const ClipPair> validation) {
  return task_with(site, config, shuffled_clips(site, config, std::move(training)), validation);
}

}  // namespace quell
