#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/reporter.h"

namespace quell {

/// One recording to enhance. An output with an empty path is not written.
struct EnhanceJob {
  std::string name;
  std::filesystem::path in, out, residual;
};

/// The files and folders that `quell enhance` is given.
struct EnhancePaths {
  std::filesystem::path in, out, residual, spectra;
  bool overwrite = false;

  bool is_folder() const { return in != "-" && std::filesystem::is_directory(in); }
  /// The work that is left to do. Throws before anything is written if it would replace what it should not.
  std::vector<EnhanceJob> plan(Reporter& reporter) const;
};

}  // namespace quell
