#include "cli/model_choice.h"

#include "base/error.h"
#include "enhance/log_mmse.h"

namespace quell {

void ModelChoice::declare(Settings& settings) {
  settings.add("model", name, "MODEL", "a model from quell train, or logmmse for the method that needs none");
  settings.add_choice<std::optional<bool>>("int8", int8, {{"true", true}, {"false", false}},
                                           "a band model's quicker products on a CPU, instead of its own setting");
  settings.add_choice<std::optional<Equalisation>>(
      "equalise", equalise,
      {{"none", Equalisation::none}, {"alpha", Equalisation::alpha}, {"beta", Equalisation::beta}},
      "a dense model's global variance equalisation, instead of its own setting");
  settings.add_choice<std::optional<bool>>("post-process", post_process, {{"true", true}, {"false", false}},
                                           "the same for its post-processing by the binary mask");
}

std::unique_ptr<Denoiser> ModelChoice::open(Backend& backend) const {
  const auto refuse_dense_options = [this] {
    if (equalise || post_process) throw UsageError("--equalise and --post-process need a dense model");
  };
  const auto refuse_band_options = [this] {
    if (int8) throw UsageError("--int8 needs a band model");
  };
  if (name == "logmmse") {
    refuse_band_options();
    refuse_dense_options();
    return make_log_mmse();
  }
  Model model = open_model(name).model;
  model.config.network == NetworkKind::dense ? refuse_band_options() : refuse_dense_options();
  model.config.band.int8 = int8.value_or(model.config.band.int8);
  DenseConfig& dense = model.config.dense;
  dense.equalise = equalise.value_or(dense.equalise);
  dense.post_process = post_process.value_or(dense.post_process);
  model.config.resolve();
  return make_denoiser(backend, model);
}

}  // namespace quell
