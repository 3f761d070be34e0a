#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/reporter.h"
#include "base/thread_pool.h"
#include "nnet/train/mixing/fresh_mixtures.h"

// Audio on its way from files to the pool. Files are read in parallel and brought to one channel at `rate`. Silent ones
// are named and passed over; any other fault is an Error.

namespace quell {

struct MixSources {
  std::vector<std::filesystem::path> speech, noise;
  std::filesystem::path rooms;  ///< May be empty.
};

MixCorpus load_mix_corpus(const MixSources& sources, int rate, const MixerOptions& options, ThreadPool& pool,
                          Reporter& reporter);

/// A recording with and without noise, as its speech and the rest. Both are equally long and not empty.
struct ClipPair {
  std::string name;
  Take speech, noise;
  float gain = 1;  ///< Brings both back to the files' level.

  static ClipPair of(std::string name, std::span<const float> noisy, std::span<const float> clean);
};

std::vector<ClipPair> load_clip_pairs(const std::filesystem::path& noisy, const std::filesystem::path& clean, int rate,
                                      ThreadPool& pool, Reporter& reporter);

}  // namespace quell
