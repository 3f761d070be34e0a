#pragma once

#include "trainer/corpus/clip_corpus.h"
#include "trainer/task.h"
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

  /// Sets up the configuration's network to learn from the files. Only the leader validates.
  Task load(Site& site, const TrainConfig& config) const;
};

}  // namespace quell
