#pragma once

#include <filesystem>
#include <optional>

#include "enhance/built_in_model.h"
#include "enhance/denoiser.h"

namespace quell {

/// The --model option, with the settings of a model that may be changed when it is used.
struct ModelChoice {
  std::filesystem::path name;  ///< Empty unless given.
  bool keeps_room = false;
  std::optional<Equalisation> equalise;
  std::optional<bool> post_process, int8;

  void declare(Settings& settings);
  /// The file or the built-in model that it comes to.
  std::filesystem::path source(bool is_stream) const;
  /// With these settings applied. Nothing stands for LogMMSE, which has no weights.
  std::optional<Model> load(bool is_stream) const;
};

/// For what `ModelChoice::load` gave.
std::unique_ptr<Denoiser> chosen_denoiser(Backend& backend, const std::optional<Model>& model);

}  // namespace quell
