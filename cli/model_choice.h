#pragma once

#include <filesystem>
#include <optional>

#include "enhance/built_in_model.h"
#include "enhance/denoiser.h"

namespace quell {

/// The --model option, with the settings of a model that may be changed when it is used.
struct ModelChoice {
  std::filesystem::path name = kBuiltInModelName;
  std::optional<Equalisation> equalise;
  std::optional<bool> post_process, int8;

  void declare(Settings& settings);
  std::unique_ptr<Denoiser> open(Backend& backend) const;
};

}  // namespace quell
