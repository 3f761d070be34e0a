#pragma once

#include "io/sources.h"
#include "score/score_options.h"

namespace quell {

/// The files of one recording.
struct RecordingFiles {
  std::string name;
  SourceFile clean;                  ///< Without a path if there are no references.
  std::vector<SourceFile> versions;  ///< In the order of `ScoreOptions::sources`.
};

struct SkippedFile {
  std::filesystem::path path;
  std::string message;  ///< Names the file and the cause.
  bool is_error;        ///< Rather than a reference that is silent or short.
};

struct ScorePlan {
  std::vector<RecordingFiles> recordings;  ///< Those that every source has, sorted by name.
  std::vector<SkippedFile> skipped;
  std::vector<std::filesystem::path> inputs;  ///< Every list, table and recording, paired or not.
};

/// Pairs the files. Throws an Error if none has its partners.
ScorePlan plan_scoring(const ScoreOptions& options, Reporter& reporter);

}  // namespace quell
