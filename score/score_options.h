#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.h"

namespace quell {

struct ScoreOptions {
  std::filesystem::path clean;                  ///< May be empty if `with` is not.
  std::vector<std::filesystem::path> enhanced;  ///< One for each system.
  std::vector<std::string> names;               ///< The same.
  std::filesystem::path noisy;                  ///< May be empty.
  std::optional<int> rate;
  std::vector<std::filesystem::path> with;
  std::vector<std::string> group_by;
  std::filesystem::path manifest;
  std::string shown_measures;  ///< Keys with commas between them, or nothing for all.

  void declare(Settings& settings);
  /// Fills in the names and the manifest, and throws a UsageError if some options contradict each other.
  void resolve();

  /// The source of each version of a recording: the systems', and then any noisy one.
  std::vector<std::filesystem::path> sources() const;
};

}  // namespace quell
