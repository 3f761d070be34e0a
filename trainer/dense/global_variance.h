#pragma once

#include "nnet/dense/dense_coding.h"
#include "trainer/dense/dense_learner.h"
#include "trainer/dense/frame_store.h"

namespace quell {

/// Compares the variance of a learner's first `bins` outputs, without dropout, with that of their targets. If `all` are
/// many, they are sampled evenly.
VarianceRatios measure_variance_ratios(TrainingBackend& backend, DenseLearner& learner, const FrameStore& frames,
                                       std::span<const Window> all, int bins);

}  // namespace quell
