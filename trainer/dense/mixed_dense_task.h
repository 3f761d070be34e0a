#pragma once

#include "trainer/data/clip_corpus.h"
#include "trainer/dense/dense_task.h"

namespace quell {

/// A dense network that learns by dynamic mixing, normalised by the statistics of the first few. An epoch has as many
/// examples as the speech has frames. `validation` may be empty.
Task make_mixed_dense_task(TaskContext& context, const TrainConfig& config, MixCorpus training,
                           std::vector<FramePair> validation);

}  // namespace quell
