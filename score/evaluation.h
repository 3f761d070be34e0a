#pragma once

#include <span>

#include "score/measure.h"
#include "score/score_plan.h"

namespace quell {

/// What a system made of a recording, or the noisy recording itself.
struct ScoredVersion {
  std::vector<double> values;  ///< For each measure; NaN where a joined table has none.
  double shift_ms = 0;         ///< By how much it lags the clean one.
  bool is_silent = false;
};

struct ScoredFile {
  RecordingFiles recording;
  double seconds = 0;
  std::vector<ScoredVersion> versions;
  std::vector<std::string> labels;  ///< Its value in each column of `group_by`.
};

/// One version's scores, or their paired differences from another's.
struct Series {
  std::string name;
  size_t version = 0;
  std::optional<size_t> baseline;

  double value(const ScoredFile& file, size_t measure) const;
};

/// Files that share a value in a column of the manifest.
struct Group {
  std::string column, value;
  std::vector<ScoredFile> files;
};

/// The values that the files have.
std::vector<double> values_of(std::span<const ScoredFile> files, const Series& series, size_t measure);

struct Evaluation {
  ScoreOptions options;
  std::vector<Measure> measures;
  std::vector<ScoredFile> files;  ///< Sorted by name.
  std::vector<SkippedFile> skipped;

  size_t systems() const { return options.enhanced.size(); }
  bool has_noisy() const { return !options.noisy.empty(); }

  Series system(size_t index) const { return {options.names[index], index}; }
  Series noisy() const { return {"noisy", systems()}; }
  Series gain(size_t index) const { return {"gain", index, systems()}; }
  Series difference(size_t index) const { return {options.names[index] + " - " + options.names[0], index, 0}; }
  /// What tables show: any noisy input, the systems, and then the gain of one or the differences of several.
  std::vector<Series> series() const;
  /// For each column of `group_by` in turn, by rising value.
  std::vector<Group> groups() const;

  /// How many recordings are shifted in time, in this system's version or the noisy one.
  int64_t shifted_count(size_t index) const;
  int64_t silent_count(size_t index) const;
};

/// Scores every recording that can be scored in all its versions, and warns of those that cannot, are silent or are
/// shifted in time.
Evaluation evaluate(const ScoreOptions& options, ScorePlan plan, int threads, Reporter& reporter);

}  // namespace quell
