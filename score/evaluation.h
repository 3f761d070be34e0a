#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/reporter.h"
#include "base/settings.h"
#include "io/sources.h"
#include "score/measures/scores.h"

namespace quell {

struct ScoreOptions {
  std::filesystem::path clean, enhanced;
  std::filesystem::path noisy;  ///< May be empty.
  std::optional<int> rate;

  void declare(Settings& settings);
};

/// The versions of one recording.
struct RecordingVersions {
  std::string name;
  SourceFile clean, enhanced, noisy;
};

/// What is scored: the speech after enhancement, the speech before it, or the first less the second.
enum class Stage { enhanced, noisy, gain };

struct ScoredFile {
  RecordingVersions recording;
  double seconds = 0;
  double shift_ms = 0, noisy_shift_ms = 0;  ///< By how much the enhanced and noisy files lag the clean one.
  Scores enhanced{}, noisy{};

  double value(Stage stage, size_t measure) const;
};

struct SkippedFile {
  std::filesystem::path path;
  std::string message;  ///< Names the file and the cause.
  bool is_error;        ///< It is unpaired, unreadable or of the wrong length, not just silent or short.
};

struct ScorePlan {
  std::vector<RecordingVersions> recordings;
  std::vector<SkippedFile> skipped;
  std::vector<std::filesystem::path> inputs;  ///< Every list and recording, paired or not.
};

/// Pairs the files. Throws an Error if none has a partner.
ScorePlan plan_scoring(const ScoreOptions& options, Reporter& reporter);

struct Evaluation {
  ScoreOptions options;
  std::vector<ScoredFile> files;  ///< Sorted by name.
  std::vector<SkippedFile> skipped;

  bool has_noisy() const { return !options.noisy.empty(); }
  int64_t shifted_count() const;
  /// Those that have scores, in the order in which they are shown.
  std::vector<Stage> stages() const;
  std::vector<double> values(Stage stage, size_t measure) const;
};

std::string_view stage_name(Stage stage);

/// Scores every recording that can be scored, and warns of those that cannot or are shifted in time.
Evaluation evaluate(const ScoreOptions& options, ScorePlan plan, int threads, Reporter& reporter);

}  // namespace quell
