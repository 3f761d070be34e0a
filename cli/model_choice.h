#pragma once

#include <filesystem>
#include <optional>

#include "enhance/built_in_model.h"
#include "enhance/denoiser.h"

namespace quell {

/// The name of the one method that has no weights.
inline constexpr std::string_view kLogMmse = "logmmse";

/// The --model option, with the settings of a model that may be changed when it is used.
struct ModelChoice {
  std::filesystem::path name;  ///< Empty unless given.
  bool keeps_room = false;
  std::optional<Equalisation> equalise;
  std::optional<bool> post_process, int8;

  void declare(Settings& settings);
  /// The file or the built-in model that it comes to.
  std::filesystem::path source(bool is_stream) const;
  std::unique_ptr<Denoiser> open(Backend& backend, bool is_stream) const;
};

}  // namespace quell
