#include "trainer/band/paired_clips.h"

#include <algorithm>
#include <utility>

#include "trainer/mixing/mixer.h"

namespace quell {
namespace {

/// A clip of a fixed pair.
struct Piece {
  Cut speech, noise;
  int length = 0;

  MixPlan plan() const {
    MixPlan plan;
    plan.tracks[MixPlan::speech] = {.cut_count = 1, .end = length, .cuts = {speech}};
    plan.tracks[MixPlan::second_noise] = {.cut_count = 1, .end = length, .cuts = {noise}};
    return plan;
  }
};

MixerSize size_for_pairs(const TrainConfig& config, const Ranks& ranks) {
  return {config.clip_shape(ranks).clips, config.clip_samples(), MixPlan::second_noise + 1};
}

// A pair takes twice its span among the pool's samples: first the speech, then the noise.
void upload(Backend& backend, const ClipPair& pair, const AudioPool& pool, Segment span) {
  pool.upload(backend, pair.speech, 2 * span.first);
  pool.upload(backend, pair.noise, 2 * span.first + span.count);
}

void add_pieces(Segment span, float gain, int samples, std::vector<Piece>& pieces) {
  const int64_t count = divide_up(span.count, samples);
  const auto length = static_cast<int>(std::min<int64_t>(span.count, samples));
  for (int64_t piece = 0; piece < count; ++piece) {
    const int64_t start = 2 * span.first + (span.count - length) * piece / std::max<int64_t>(count - 1, 1);
    pieces.push_back({{start, gain}, {start + span.count, gain}, length});
  }
}

class ShuffledClips final : public Dataset {
 public:
  ShuffledClips(TaskContext& context, const TrainConfig& config, Corpus<ClipPair> corpus)
      : corpus_(std::move(corpus)), samples_(config.clip_samples()) {
    PoolRequest request = config.pool_request(2 * sizeof(Take::value_type));
    request.example_length = samples_;
    pool_.emplace(context, corpus_.plan(context, request), corpus_.what, std::bind_front(&ShuffledClips::fetch, this));
    gains_.resize(pool_->parts());
    mixer_.emplace(context.backend, config.model.framing(), size_for_pairs(config, context.ranks),
                   AudioPool(context.backend, 2 * pool_->length()), std::bind_front(&ShuffledClips::plan, this));
  }

  int64_t steps_per_epoch() const override { return pool_->plan().steps_per_epoch(); }
  void prepare(int64_t step) override { mixer_->prepare(step, pool_->prepare(step)); }
  void fill(const Batch& batch, const int64_t* step) override { mixer_->mix_samples(step, batch.input, batch.target); }

 private:
  LoadedPart fetch(const Part& part, Reporter& reporter) {
    ClipPair pair = corpus_.take(part, reporter);
    return {length_of(pair), [this, pair = std::move(pair)](Backend& backend, const Place& place) {
              upload(backend, pair, mixer_->pool(), place.span);
              gains_[place.index] = pair.gain;
            }};
  }

  MixPlan plan(int64_t step, int clip) {
    const int64_t steps = pool_->plan().steps_per_pass();
    if (step / steps != pass_) {
      pass_ = step / steps;
      dealt_ = pool_->deal(pass_, [this](const Holding& holding) {
        std::vector<Piece> pieces;
        for (const Place& place : holding.places) add_pieces(place.span, gains_[place.index], samples_, pieces);
        return pieces;
      });
    }
    return dealt_[step % steps * mixer_->shape().clips + clip].plan();
  }

  Corpus<ClipPair> corpus_;
  int samples_;
  std::vector<float> gains_;  ///< By the index of a place.
  std::optional<Mixer> mixer_;
  int64_t pass_ = -1;
  std::vector<Piece> dealt_;
  std::optional<Pool> pool_;  // Last, since its loader uses the rest.
};

class ClipsInOrder final : public Dataset {
 public:
  ClipsInOrder(Mixer mixer, int64_t steps) : mixer_(std::move(mixer)), steps_(steps) {}

  int64_t steps_per_epoch() const override { return steps_; }
  void prepare(int64_t step) override { mixer_.prepare(step); }
  void fill(const Batch& batch, const int64_t* step) override { mixer_.mix_samples(step, batch.input, batch.target); }

 private:
  Mixer mixer_;
  int64_t steps_;
};

}  // namespace

std::unique_ptr<Dataset> shuffled_clips(TaskContext& context, const TrainConfig& config, Corpus<ClipPair> pairs) {
  return std::make_unique<ShuffledClips>(context, config, std::move(pairs));
}

std::unique_ptr<Validator> make_clip_validator(TaskContext& context, const TrainConfig& config,
                                               std::span<const ClipPair> pairs) {
  if (pairs.empty()) return nullptr;
  int64_t samples = 0;
  for (const ClipPair& pair : pairs) samples += length_of(pair);
  AudioPool pool(context.backend, 2 * samples);
  std::vector<Piece> pieces;
  std::vector<Segment> files;
  std::vector<std::string> names;
  for (Segment span; const ClipPair& pair : pairs) {
    span = {span.first + span.count, length_of(pair)};
    upload(context.backend, pair, pool, span);
    const int64_t first = std::ssize(pieces);
    add_pieces(span, pair.gain, config.clip_samples(), pieces);
    files.push_back({first, std::ssize(pieces) - first});
    names.push_back(pair.name);
  }

  const ClipShape shape = config.clip_shape(context.ranks);
  const int64_t steps = divide_up(std::ssize(pieces), shape.clips);
  Mixer mixer(context.backend, config.model.framing(), size_for_pairs(config, context.ranks), std::move(pool),
              [pieces = std::move(pieces), shape](int64_t step, int clip) {
                return pieces[(step * shape.clips + clip) % pieces.size()].plan();
              });
  return std::make_unique<Validator>(context.backend, std::make_unique<ClipsInOrder>(std::move(mixer), steps),
                                     shape.clips, std::move(files), std::move(names));
}

}  // namespace quell
