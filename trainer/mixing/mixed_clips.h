#pragma once

#include <memory>

#include "trainer/data/clip_corpus.h"
#include "trainer/mixing/dynamic_mixing.h"
#include "trainer/train_config.h"

namespace quell {

/// This rank's dynamic mixtures, from a pool of speech and one of noise.
class MixedClips {
 public:
  MixedClips(TaskContext& context, const TrainConfig& config, MixCorpus corpus);

  int64_t speech_samples() const { return speech_.pool.plan().total_length(); }
  const Mixer& mixer() const { return *mixer_; }
  /// As in Mixer.
  void prepare(int64_t step) { mixer_->prepare(step, std::min(speech_.prepare(step), noise_.prepare(step))); }

 private:
  /// A pool among the mixer's samples.
  struct Tapes {
    Tapes(TaskContext& context, Corpus<WeightedTake> files, const PoolRequest& request,
          const std::optional<Mixer>& mixer, int64_t start);

    /// As in Pool.
    int64_t prepare(int64_t step);
    const Tape& tape_for(int clip) const { return tapes[pool.holding_for(clip)]; }

    Corpus<WeightedTake> corpus;
    int64_t first;
    std::vector<Tape> tapes;  ///< One for each of the pool's holdings.
    int64_t round_end = -1;
    Pool pool;
  };

  MixedClips(TaskContext& context, const TrainConfig& config, MixCorpus& corpus,
             const std::array<PoolRequest, 2>& requests);

  std::optional<Mixer> mixer_;
  Tapes noise_, speech_;  // After the mixer, since their loader writes to it.
};

}  // namespace quell
