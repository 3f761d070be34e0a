#include "trainer/fresh_clips.h"

#include <numeric>

#include "nnet/train/mixing/fresh_mixtures.h"

namespace quell {
namespace {

int64_t total_of(const Corpus<Take>& corpus) { return std::reduce(corpus.lengths.begin(), corpus.lengths.end()); }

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

FreshClips::Tapes::Tapes(Site& site, Corpus<Take> files, const PoolRequest& request, const std::optional<Mixer>& mixer,
                         int64_t start)
    : corpus(std::move(files)),
      first(start),
      pool(site, corpus.plan(site, request), corpus.what, [this, &mixer](const Part& part, Reporter& reporter) {
        Take take = corpus.take(part, reporter);
        return Cargo{length_of(take), [this, &mixer, take = std::move(take)](Backend& backend, const Place& place) {
                       mixer->pool().upload(backend, take, first + place.span.first);
                     }};
      }) {}

Segment FreshClips::Tapes::tape_for(int clip) const {
  const Segment tape = pool.holding_for(clip).tape;
  return {first + tape.first, tape.count};
}

FreshClips::FreshClips(Site& site, const TrainConfig& config, MixCorpus corpus)
    : FreshClips(site, config, corpus, requests_for(config, corpus)) {}

FreshClips::FreshClips(Site& site, const TrainConfig& config, MixCorpus& corpus,
                       const std::array<PoolRequest, 2>& requests)
    : noise_(site, std::move(corpus.noise), requests[0], mixer_, 0),
      speech_(site, std::move(corpus.speech), requests[1], mixer_, noise_.pool.length()) {
  const ClipShape all = config.clip_shape();
  const Segment own = site.ranks.share_of(all.clips);
  const Recordings recordings{.samples = noise_.pool.length() + speech_.pool.length(),
                              .origin_of =
                                  [this, all, own](int64_t step, int clip) {
                                    return ClipOrigin{speech_.tape_for(clip), noise_.tape_for(clip),
                                                      step * all.clips + own.first + clip};
                                  },
                              .rooms = std::move(corpus.rooms)};
  mixer_.emplace(make_fresh_mixer(site.backend, config.model.framing(), {static_cast<int>(own.count), all.frames},
                                  recordings, config.mixing, config.seed));
}

}  // namespace quell
