#pragma once

#include <filesystem>

#include "score/audio_figure.h"
#include "score/html.h"

namespace quell {

/// What a run's page shows besides its log.
struct TrainingPage {
  int64_t total_steps = 0;
  NamedValues settings;
  std::vector<std::pair<std::string, AudioVersions>> examples;
};

/// One HTML page with the curves in a run's log.jsonl. Until the log reaches the last step, the page reloads itself.
std::string training_page(const std::filesystem::path& log_path, const TrainingPage& page);

}  // namespace quell
