#pragma once

#include <filesystem>

#include "base/settings.h"

namespace quell {

/// Writes `folder`/report.html: the curves of loss, speed and learning rate in `folder`/log.jsonl, and the settings
/// that have values.
void write_training_page(const std::filesystem::path& folder, const Settings& settings);

}  // namespace quell
