#pragma once

#include <string>

#include "score/evaluation.h"

namespace quell {

/// One HTML page with the means, the distributions, three files to see and hear, and a sortable table of them all.
std::string score_page(const Evaluation& evaluation);

}  // namespace quell
