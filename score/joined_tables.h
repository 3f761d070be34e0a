#pragma once

#include "score/csv_table.h"
#include "score/evaluation.h"

namespace quell {

/// What the user's tables say of each recording: further measures, and the groups that it belongs to.
class JoinedTables {
 public:
  /// Throws a FileError if one cannot be read, or lacks a column.
  explicit JoinedTables(const ScoreOptions& options);

  /// Adds the measures and the labels. A recording keeps a measure only if all the versions that have that measure at
  /// all have it for this recording, so that their means are over the same files.
  void join(Evaluation& evaluation, Reporter& reporter) const;

 private:
  std::vector<CsvTable> measures_;
  std::optional<CsvTable> manifest_;
};

}  // namespace quell
