#pragma once

#include <string>

#include "score/evaluation.h"

namespace quell {

/// A value with the measure's decimals; a gain has its sign.
std::string format_score(double value, Stage stage, size_t measure);
/// The mean and half its 95% interval, such as "0.921 ± 0.005".
std::string format_mean(const Evaluation& evaluation, Stage stage, size_t measure);
/// Such as "822 files scored, 2 left out".
std::string format_counts(const Evaluation& evaluation);

/// The means, for people.
std::string score_table(const Evaluation& evaluation);
/// The means, for programs: one object on one line.
std::string score_json(const Evaluation& evaluation);
/// A row for each scored file.
std::string score_csv(const Evaluation& evaluation);

}  // namespace quell
