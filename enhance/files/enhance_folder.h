#pragma once

#include "enhance/files/enhance_file.h"
#include "nnet/device.h"

namespace quell {

/// Whether the CPU would still be busy by the time that a GPU has started, which takes about a second.
bool is_worth_a_gpu(std::span<const EnhanceJob> jobs, int threads);

/// Enhances the recordings in parallel. A bad one is reported and the rest go on; returns how many were bad.
int64_t enhance_folder(std::span<const EnhanceJob> jobs, const Device& device, const Denoiser& denoiser,
                       const EnhanceCall& call, int all_threads, Reporter& reporter);

}  // namespace quell
