#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/reporter.h"
#include "io/outputs.h"

namespace quell {

/// One recording to enhance. An output with an empty path is not written.
struct EnhanceJob {
  std::string name;
  std::filesystem::path in, out, residual;
  Origin origin;
  bool is_in_place = false;
};

struct EnhancePlan {
  std::vector<EnhanceJob> jobs;
  int64_t failures = 0;  ///< The files and folders that were reported and have no job.
};

/// The files and folders that `quell enhance` is given.
struct EnhancePaths {
  std::vector<std::filesystem::path> in;
  std::filesystem::path out, residual, spectra, speech_times;

  /// Whether it has a folder or several files, and so writes into folders.
  bool is_folder() const { return in.size() > 1 || (in.front() != "-" && std::filesystem::is_directory(in.front())); }
  /// Whether one file describes all the recordings. With a gap, it would no longer line up with the folder.
  bool needs_every_recording() const { return !spectra.empty() || !speech_times.empty(); }
  /// The work that is left to do, with its outputs claimed. `recipe` stands for the model and the options.
  EnhancePlan plan(Outputs& outputs, const std::string& recipe, Reporter& reporter) const;
};

}  // namespace quell
