#pragma once

#include <optional>
#include <vector>

#include "io/sources.h"
#include "trainer/task_context.h"

namespace quell {

/// A recording with and without noise, equally long and not empty.
struct PairSamples {
  std::vector<float> noisy, clean;
};

/// Reads both files as one channel at `rate`. If the clean one is silent, it is named and there is no result.
std::optional<PairSamples> read_pair_samples(const SourcePair& files, int rate, Reporter& reporter);

void warn_of_silence(const std::filesystem::path& path, Reporter& reporter);

/// The samples at `rate` that each recording claims to have, and at least 1. Only one that makes no claim is decoded.
/// The ranks share the work.
std::vector<int64_t> claimed_lengths(TaskContext& context, std::span<const SourceFile> files, int rate);

/// One of the files that is a pipe, or an empty path.
std::filesystem::path find_pipe(std::span<const std::filesystem::path> files);
std::filesystem::path find_pipe(std::span<const SourcePair> pairs);

}  // namespace quell
