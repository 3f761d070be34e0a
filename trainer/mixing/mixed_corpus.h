#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/reporter.h"
#include "base/settings.h"
#include "io/outputs.h"

namespace quell {

struct MixOptions {
  std::vector<std::filesystem::path> speech, noise;
  std::filesystem::path out;
  std::vector<double> snrs;
  std::vector<double> gain_range;  ///< Empty, or the least and the most in dB.
  std::optional<int> rate;
  int64_t seed = 0;

  void declare(Settings& settings);
  /// Throws a UsageError for values that do not go together.
  void validate() const;
};

/// Writes every speech file at every SNR to `out`/noisy and `out`/clean, then `out`/manifest.csv, and returns the
/// number of pairs. Silent files are named and passed over. So are bad ones, and it then throws at the end. The bytes
/// do not depend on `threads`.
int64_t write_mixed_corpus(const MixOptions& options, Outputs& outputs, int threads, Reporter& reporter);

}  // namespace quell
