#pragma once

#include "gpu/queue.h"
#include "nnet/train/mixing/mix_job.h"

namespace quell::gpu {

/// The transform and filter of such a frame fill the shared memory that every card has.
inline constexpr int kLongestMixedFrame = 4096;

void mix(const Queue& queue, const MixJob& job);
void code_frames(const Queue& queue, const FrameCodingJob& job);

}  // namespace quell::gpu
