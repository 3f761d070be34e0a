#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/reporter.h"
#include "enhance/files/enhance_options.h"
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

/// The work that is left to do, with its outputs claimed. `call` stands for the model and the options.
EnhancePlan plan_enhancing(const EnhancePaths& paths, Outputs& outputs, const std::string& call, Reporter& reporter);

}  // namespace quell
