#pragma once

#include "trainer/data/clip_corpus.h"
#include "trainer/task.h"
#include "trainer/train_config.h"

namespace quell {

/// A band network that learns by dynamic mixing. An epoch has as much speech as the corpus. `validation` may be
/// empty.
Task make_band_task(TaskContext& context, const TrainConfig& config, MixCorpus training,
                    std::span<const ClipPair> validation);

/// The same from fixed pairs.
Task make_band_task(TaskContext& context, const TrainConfig& config, Corpus<ClipPair> training,
                    std::span<const ClipPair> validation);

}  // namespace quell
