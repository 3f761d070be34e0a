#pragma once

#include <string>

#include "score/evaluation.h"

// The results, for programs.

namespace quell {

/// The means, as one object on one line.
std::string score_json(const Evaluation& evaluation);
/// A row for each scored file of each system.
std::string score_csv(const Evaluation& evaluation);

}  // namespace quell
