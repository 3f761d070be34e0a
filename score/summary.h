#pragma once

#include "score/evaluation.h"

// The means as people read them, before any one format.

namespace quell {

/// A value with the measure's decimals, and with its sign if it is a difference. A dash for none.
std::string format_score(double value, const Series& series, const Measure& measure);

struct MeanText {
  std::string mean;
  std::string margin;    ///< Half of the 95% interval; one file has none.
  bool is_best = false;  ///< Of several systems, as far as the digits show.

  /// Such as "0.921 ± 0.005".
  std::string text() const { return margin.empty() ? mean : mean + " ± " + margin; }
};

/// A row for each of `Evaluation::series`, with a mean for each measure.
struct MeansTable {
  std::string title;  ///< Empty for all files, or such as "snr 5: 40 files".
  std::vector<std::vector<MeanText>> rows;
};

/// That of all files, and then those of the groups.
std::vector<MeansTable> means_tables(const Evaluation& evaluation);

/// Sentences on what the means are over, such as "822 files scored, 2 left out. Means with 95% intervals."
std::string describe_means(const Evaluation& evaluation);

}  // namespace quell
