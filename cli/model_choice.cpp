#include "cli/model_choice.h"

#include "base/error.h"
#include "enhance/log_mmse.h"

namespace quell {

void ModelChoice::declare(Settings& settings) {
  settings.add("model", name, "MODEL",
               "studio, live, tiny, a file from quell train, or logmmse; unless given, studio, or live for a pipe");
  settings.add("keep-room", keeps_room, "remove noise, but not reverberation");
  settings.add_choice<std::optional<bool>>("int8", int8, {{"true", true}, {"false", false}},
                                           "a band model's quicker products on a CPU, instead of its own setting");
  settings.add_choice<std::optional<Equalisation>>(
      "equalise", equalise,
      {{"none", Equalisation::none}, {"alpha", Equalisation::alpha}, {"beta", Equalisation::beta}},
      "a dense model's global variance equalisation, instead of its own setting");
  settings.add_choice<std::optional<bool>>("post-process", post_process, {{"true", true}, {"false", false}},
                                           "the same for its post-processing by the binary mask");
}

std::filesystem::path ModelChoice::source(bool is_stream) const {
  std::string chosen = name.empty() ? std::string(is_stream ? kLiveModel : kStudioModel) : name.string();
  if (!keeps_room || (is_built_in(chosen) && chosen.ends_with(kKeepRoomSuffix))) return chosen;
  if (!is_built_in(chosen))
    throw UsageError("--keep-room needs a built-in model; one of your own learns it from --dereverberate false");
  return fmt::format("{}{}", main_name(chosen), kKeepRoomSuffix);
}

std::optional<Model> ModelChoice::load(bool is_stream) const {
  const std::filesystem::path chosen = source(is_stream);
  const auto refuse_dense_options = [this] {
    if (equalise || post_process) throw UsageError("--equalise and --post-process need a dense model");
  };
  const auto refuse_band_options = [this] {
    if (int8) throw UsageError("--int8 needs a band model");
  };
  if (chosen == "logmmse") {
    refuse_band_options();
    refuse_dense_options();
    return std::nullopt;
  }
  Model model = open_model(chosen).model;
  model.config.network == NetworkKind::dense ? refuse_band_options() : refuse_dense_options();
  model.config.band.int8 = int8.value_or(model.config.band.int8);
  DenseConfig& dense = model.config.dense;
  dense.equalise = equalise.value_or(dense.equalise);
  dense.post_process = post_process.value_or(dense.post_process);
  model.config.resolve();
  return model;
}

std::unique_ptr<Denoiser> chosen_denoiser(Backend& backend, const std::optional<Model>& model) {
  return model ? make_denoiser(backend, *model) : make_log_mmse();
}

}  // namespace quell
