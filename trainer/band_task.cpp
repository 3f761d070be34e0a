#include "trainer/band_task.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "nnet/train/band/band_learner.h"

namespace quell {
namespace {

class ClipDataset final : public Dataset {
 public:
  ClipDataset(Mixer mixer, int64_t steps_per_epoch)
      : mixer_(std::move(mixer)), steps_per_epoch_(std::max<int64_t>(steps_per_epoch, 1)) {}

  int64_t steps_per_epoch() const override { return steps_per_epoch_; }
  void prepare(int64_t step) override { mixer_.prepare(step); }
  void fill(const Batch& batch, const int64_t* step) override { mixer_.mix(step, batch.input, batch.target); }

 private:
  Mixer mixer_;
  int64_t steps_per_epoch_;
};

int clip_samples(const TrainConfig& config) { return config.clip_shape().frames * config.model.hop.value(); }

/// A clip of a fixed pair.
struct Piece {
  Cut speech, noise;
  int length = 0;

  MixPlan plan() const {
    return {{{.cut_count = 1, .end = length, .cuts = {speech}}, {.cut_count = 1, .end = length, .cuts = {noise}}}};
  }
};

/// Fixed pairs on the device. Each is covered by as few clips as can be, which overlap rather than run past its end.
struct CutPairs {
  AudioPool pool;
  std::vector<Piece> pieces;
  std::vector<Segment> files;  ///< Which pieces each pair has.
};

CutPairs cut_into_clips(Backend& backend, std::vector<ClipPair>& pairs, int samples) {
  std::vector<Tape> tapes;
  for (ClipPair& pair : pairs) {
    tapes.emplace_back().push_back(std::move(pair.speech));
    tapes.emplace_back().push_back(std::move(pair.noise));
  }
  CutPairs cut{AudioPool(backend, std::move(tapes))};
  for (size_t index = 0; index < pairs.size(); ++index) {
    const Segment speech = cut.pool.tapes()[2 * index];
    const Segment noise = cut.pool.tapes()[2 * index + 1];
    const int64_t count = divide_up(speech.count, samples);
    const auto length = static_cast<int>(std::min<int64_t>(speech.count, samples));
    cut.files.push_back({std::ssize(cut.pieces), count});
    for (int64_t piece = 0; piece < count; ++piece) {
      const int64_t start = (speech.count - length) * piece / std::max<int64_t>(count - 1, 1);
      cut.pieces.push_back(
          {{speech.first + start, pairs[index].gain}, {noise.first + start, pairs[index].gain}, length});
    }
  }
  return cut;
}

/// The pieces that do not fill a last batch are left out; they are others in each epoch.
class ShuffledPieces {
 public:
  ShuffledPieces(std::vector<Piece> pieces, int batch_size, uint64_t seed)
      : pieces_(std::move(pieces)), order_(pieces_.size()), batch_size_(batch_size), seed_(seed) {}

  int64_t steps_per_epoch() const { return std::max<int64_t>(std::ssize(pieces_) / batch_size_, 1); }

  MixPlan operator()(int64_t step, int clip) {
    if (const int64_t epoch = step / steps_per_epoch(); epoch != epoch_) {
      std::iota(order_.begin(), order_.end(), 0);
      Random(seed_, RandomUse::sample_order, epoch).shuffle(std::span(order_));
      epoch_ = epoch;
    }
    return pieces_[order_[(step % steps_per_epoch() * batch_size_ + clip) % order_.size()]].plan();
  }

 private:
  std::vector<Piece> pieces_;
  std::vector<int64_t> order_;
  int batch_size_;
  uint64_t seed_;
  int64_t epoch_ = -1;
};

std::unique_ptr<Validator> make_validator(TrainingBackend& backend, const TrainConfig& config,
                                          std::vector<ClipPair> pairs) {
  if (pairs.empty()) return nullptr;
  std::vector<std::string> names(pairs.size());
  std::ranges::transform(pairs, names.begin(), &ClipPair::name);
  CutPairs cut = cut_into_clips(backend, pairs, clip_samples(config));
  const int64_t steps = divide_up(std::ssize(cut.pieces), config.batch);
  Mixer mixer(backend, config.model.framing(), config.clip_shape(), std::move(cut.pool),
              [pieces = std::move(cut.pieces), batch_size = config.batch](int64_t step, int clip) {
                return pieces[(step * batch_size + clip) % pieces.size()].plan();
              });
  return std::make_unique<Validator>(backend, std::make_unique<ClipDataset>(std::move(mixer), steps), config.batch,
                                     std::move(cut.files), std::move(names));
}

Task task_with(TrainingBackend& backend, const TrainConfig& config, Mixer mixer, int64_t steps_per_epoch,
               std::vector<ClipPair> validation) {
  const BandConfig& band = config.model.band;
  const ClipShape shape = config.clip_shape();
  Task task{.step = Buffer<int64_t>(backend, 1), .frames_per_example = shape.frames};
  task.learner = std::make_unique<BandLearner>(
      backend, band, config.initial ? *config.initial : initial_band_weights(band, config.seed), shape,
      config.precision.value(), config.loss);
  task.dataset = std::make_unique<ClipDataset>(std::move(mixer), steps_per_epoch);
  task.validator = make_validator(backend, config, std::move(validation));
  return task;
}

}  // namespace

Task make_band_task(TrainingBackend& backend, const TrainConfig& config, MixCorpus training,
                    std::vector<ClipPair> validation) {
  const int64_t steps = training.speech_samples() / clip_samples(config) / config.batch;
  Mixer mixer = make_fresh_mixer(backend, config.model.framing(), config.clip_shape(), std::move(training),
                                 config.mixing, config.seed);
  return task_with(backend, config, std::move(mixer), steps, std::move(validation));
}

Task make_band_task(TrainingBackend& backend, const TrainConfig& config, std::vector<ClipPair> training,
                    std::vector<ClipPair> validation) {
  CutPairs cut = cut_into_clips(backend, training, clip_samples(config));
  const ShuffledPieces order(std::move(cut.pieces), config.batch, config.seed);
  Mixer mixer(backend, config.model.framing(), config.clip_shape(), std::move(cut.pool), order);
  return task_with(backend, config, std::move(mixer), order.steps_per_epoch(), std::move(validation));
}

}  // namespace quell
