#pragma once

#include "trainer/corpus/clip_corpus.h"
#include "trainer/task.h"
#include "trainer/train_config.h"

namespace quell {

/// A band network that learns from fresh mixtures. An epoch has as much speech as the corpus. `validation` may be
/// empty.
Task make_band_task(Site& site, const TrainConfig& config, MixCorpus training, std::span<const ClipPair> validation);

/// The same from fixed pairs.
Task make_band_task(Site& site, const TrainConfig& config, Corpus<ClipPair> training,
                    std::span<const ClipPair> validation);

}  // namespace quell
