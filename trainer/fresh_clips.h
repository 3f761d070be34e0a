#pragma once

#include <memory>

#include "nnet/train/mixing/mixer.h"
#include "trainer/corpus/clip_corpus.h"
#include "trainer/train_config.h"

namespace quell {

/// This rank's fresh mixtures, from a pool of speech and one of noise.
class FreshClips {
 public:
  FreshClips(Site& site, const TrainConfig& config, MixCorpus corpus);

  int64_t speech_samples() const { return speech_.pool.plan().total_length(); }
  /// As in Mixer.
  ClipShape shape() const { return mixer_->shape(); }
  void prepare(int64_t step) { mixer_->prepare(step, std::min(speech_.pool.prepare(step), noise_.pool.prepare(step))); }
  void mix(const int64_t* step, TensorView noisy, TensorView clean) const { mixer_->mix(step, noisy, clean); }

 private:
  /// A pool among the mixer's samples.
  struct Tapes {
    Tapes(Site& site, Corpus<Take> files, const PoolRequest& request, const std::optional<Mixer>& mixer, int64_t start);

    Segment tape_for(int clip) const;

    Corpus<Take> corpus;
    int64_t first;
    Pool pool;
  };

  FreshClips(Site& site, const TrainConfig& config, MixCorpus& corpus, const std::array<PoolRequest, 2>& requests);

  std::optional<Mixer> mixer_;
  Tapes noise_, speech_;  // After the mixer, since their loader writes to it.
};

}  // namespace quell
