#include "trainer/mixing/mixed_clips.h"

#include <numeric>

namespace quell {
namespace {

int64_t total_of(const Corpus<WeightedTake>& corpus) {
  return std::reduce(corpus.lengths.begin(), corpus.lengths.end());
}

/// For the noise and the speech. Each gets half of the pool, and what the other leaves.
std::array<PoolRequest, 2> requests_for(const TrainConfig& config, const MixCorpus& corpus) {
  PoolRequest speech = config.pool_request(sizeof(Take::value_type));
  speech.batch = config.clip_shape().clips;
  speech.example_length = config.clip_samples();
  speech.shortest_tape = shortest_tape(config.mixing, config.clip_samples());

  PoolRequest noise = speech;
  noise.capacity = std::max(speech.capacity / 2, speech.capacity - total_of(corpus.speech));
  noise.is_kept_together = true;  // So that any speech may meet any noise.
  noise.seed = ~speech.seed;
  speech.capacity -= std::min(noise.capacity, total_of(corpus.noise));
  return {noise, speech};
}

}  // namespace

MixedClips::Tapes::Tapes(TaskContext& context, Corpus<WeightedTake> files, const PoolRequest& request,
                         const std::optional<Mixer>& mixer, int64_t start)
    : corpus(std::move(files)),
      first(start),
      pool(context, corpus.plan(context, request), corpus.what, [this, &mixer](const Part& part, Reporter& reporter) {
        WeightedTake recording = corpus.take(part, reporter);
        return LoadedPart{length_of(recording),
                          [this, &mixer, take = std::move(recording.samples)](Backend& backend, const Place& place) {
                            mixer->pool().upload(backend, take, first + place.span.first);
                          },
                          recording.weight};
      }) {}

int64_t MixedClips::Tapes::prepare(int64_t step) {
  const int64_t end = pool.prepare(step);
  if (std::exchange(round_end, end) == end) return end;
  tapes.clear();
  for (const Holding& holding : pool.holdings()) {
    Tape& tape = tapes.emplace_back(Segment{first + holding.tape.first, holding.tape.count});
    for (const Place& place : holding.places) tape.weigh({first + place.span.first, place.span.count}, place.weight);
  }
  return end;
}

MixedClips::MixedClips(TaskContext& context, const TrainConfig& config, MixCorpus corpus)
    : MixedClips(context, config, corpus, requests_for(config, corpus)) {}

MixedClips::MixedClips(TaskContext& context, const TrainConfig& config, MixCorpus& corpus,
                       const std::array<PoolRequest, 2>& requests)
    : noise_(context, std::move(corpus.noise), requests[0], mixer_, 0),
      speech_(context, std::move(corpus.speech), requests[1], mixer_, noise_.pool.length()) {
  const ClipShape all = config.clip_shape();
  const Segment own = context.ranks.share_of(all.clips);
  const Recordings recordings{.samples = noise_.pool.length() + speech_.pool.length(),
                              .origin_of =
                                  [this, all, own](int64_t step, int clip) {
                                    return ClipOrigin{speech_.tape_for(clip), noise_.tape_for(clip),
                                                      step * all.clips + own.first + clip};
                                  },
                              .rooms = std::move(corpus.rooms)};
  mixer_.emplace(make_dynamic_mixer(context.backend, config.model.framing(), static_cast<int>(own.count),
                                    config.clip_samples(), recordings, config.mixing, config.seed));
}

}  // namespace quell
