#pragma once

#include "nnet/dense_coding.h"
#include "nnet/train/dense_learner.h"
#include "trainer/frame_corpus.h"

namespace quell {

/// Compares the variance of a learner's first `bins` outputs, without dropout, with that of their targets. A large
/// corpus is sampled evenly.
VarianceRatios measure_variance_ratios(TrainingBackend& backend, DenseLearner& learner, const FrameCorpus& corpus,
                                       int bins);

}  // namespace quell
