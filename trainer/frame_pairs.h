#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/matrix.h"
#include "base/reporter.h"
#include "base/thread_pool.h"
#include "features/framing.h"

namespace quell {

/// The log power spectra of one utterance with and without noise, equally long and not empty.
struct FramePair {
  std::string name;
  Matrix noisy, clean;
};

/// Reads two sources of audio or of feature files, in parallel. Pairs with nothing to learn from are named and passed
/// over; any other fault is an Error.
std::vector<FramePair> load_frame_pairs(const std::filesystem::path& noisy, const std::filesystem::path& clean,
                                        const Framing& framing, ThreadPool& pool, Reporter& reporter);

}  // namespace quell
