#pragma once

#include <optional>
#include <vector>

#include "base/reporter.h"
#include "features/io/sources.h"

namespace quell {

/// A recording with and without noise, equally long and not empty.
struct PairSamples {
  std::vector<float> noisy, clean;
};

/// Reads both files as one channel at `rate`. If the clean one is silent, it is named and there is no result.
std::optional<PairSamples> read_pair_samples(const SourcePair& files, int rate, Reporter& reporter);

void warn_of_silence(const std::filesystem::path& path, Reporter& reporter);

}  // namespace quell
