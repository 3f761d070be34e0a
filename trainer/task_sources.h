#pragma once

#include "trainer/data/clip_corpus.h"
#include "trainer/train_config.h"

namespace quell {

/// The files that a run learns from: fixed pairs, or speech and noise to mix.
struct TaskSources {
  std::filesystem::path noisy, clean;
  MixSources mixing;
  std::filesystem::path valid_noisy, valid_clean;

  void declare(Settings& settings);
  bool are_mixed() const { return !mixing.speech.empty(); }
  /// Throws a UsageError unless they are one of the two kinds, and complete.
  void validate() const;

  // These look at a few of the files.
  bool hold_features() const;
  /// That of the clean speech; 0 if it cannot be known without reading a pipe.
  int highest_rate() const;
};

}  // namespace quell
