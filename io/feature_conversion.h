#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/reporter.h"
#include "base/settings.h"
#include "io/outputs.h"

namespace quell {

struct ConversionOptions {
  std::filesystem::path in, out;
  std::optional<int> rate;
  std::filesystem::path norm, write_norm;
  std::string each;  ///< An extension without its dot, if `out` is a folder with a file for each utterance.

  void declare(Settings& settings);
};

struct ConversionTotals {
  int64_t utterances = 0, frames = 0;
};

/// Writes the log power spectra of recordings, and the contents of feature files, to a feature file.
/// Recordings pass in constant memory, features an utterance at a time. The bytes do not depend on `threads`.
ConversionTotals convert_features(const ConversionOptions& options, Outputs& outputs, int threads, Reporter& reporter);

}  // namespace quell
