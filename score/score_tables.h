#pragma once

#include <string>

#include "score/evaluation.h"

// The means, for people.

namespace quell {

/// For a terminal, with a row for each measure.
std::string score_table(const Evaluation& evaluation);

// For a paper, with a row for each system and the best in bold.
std::string score_markdown(const Evaluation& evaluation);
/// A tabular that needs the package booktabs.
std::string score_latex(const Evaluation& evaluation);

}  // namespace quell
