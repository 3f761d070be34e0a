#pragma once

#include "trainer/data/clip_corpus.h"
#include "trainer/data/pair_samples.h"
#include "trainer/train_config.h"

namespace quell {

/// Fixed pairs to validate on, about `seconds` of them, mixed as the run's own examples are. They are the same for any
/// seed and device.
std::vector<PairSamples> validation_mixtures(const TrainConfig& config, MixCorpus corpus, double seconds, int threads);

}  // namespace quell
