#pragma once

#include "enhance/denoiser.h"
#include "nnet/graph/network.h"

namespace quell {

/// Runs a causal band network on the frames as they come, at most `most_frames` at a time.
///
/// A layer of a few frames is too little work to share out. So on a CPU with several threads, each carries some frames
/// through all the layers, one layer behind the thread that has the frames before them.
std::unique_ptr<GainEstimator> estimate_causally(Backend& backend, const ModelConfig& config, const Network& network,
                                                 int most_frames, int bins);

}  // namespace quell
