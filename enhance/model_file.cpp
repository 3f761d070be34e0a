#include "enhance/model_file.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/read_file.h"
#include "base/text.h"
#include "enhance/checksum.h"
#include "enhance/json_text.h"
#include "enhance/safetensors.h"

namespace quell {
namespace {

constexpr const char* kFormatName = "quell-model";

std::string checksum_of(std::string_view configuration, const Weights& weights) {
  return Checksum().add(configuration).add(weights).text();
}

ModelConfig parse_config(std::string_view configuration) {
  ModelConfig config;
  Settings settings;
  config.declare(settings);
  try {
    const nlohmann::json values = parse_json(configuration).at("model");
    for (const auto& [name, value] : values.items()) {
      const Setting* setting = settings.find(name);
      if (setting == nullptr) throw Error("it has the setting '{}', which needs a newer Quell", name);
      setting->parse(setting_text(value));
    }
  } catch (const nlohmann::json::exception&) {
    throw Error("its configuration is damaged");
  }
  config.resolve();
  return config;
}

}  // namespace

std::string encode_model(const Model& model, const Settings& training) {
  model.validate();
  ModelConfig config = model.config;
  Settings settings;
  config.declare(settings, config.network);
  const std::string configuration =
      nlohmann::json{{"model", to_json(settings)}, {"training", to_json(training)}}.dump();
  return encode_safetensors(model.weights, {{"format", kFormatName},
                                            {"format_version", std::to_string(kModelFormatVersion)},
                                            {"config", configuration},
                                            {"checksum", checksum_of(configuration, model.weights)}});
}

ModelFile decode_model(std::string_view bytes) {
  auto [weights, metadata] = decode_safetensors(bytes);
  const auto version = to_number<int>(metadata["format_version"]);
  if (metadata["format"] != kFormatName || !version || *version < 1) throw Error("it was not written by Quell");
  if (*version > kModelFormatVersion) {
    throw Error("it has format version {}, and this Quell reads up to {}; use a newer one", *version,
                kModelFormatVersion);
  }
  const std::string& configuration = metadata["config"];
  if (metadata["checksum"] != checksum_of(configuration, weights)) throw Error("it is damaged: its checksum is wrong");
  ModelFile file{{parse_config(configuration), std::move(weights)}, *version, configuration};
  file.model.validate();
  return file;
}

ModelFile load_model(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  try {
    return decode_model(bytes);
  } catch (const Error& error) {
    throw FileError(path, "not a usable model: {}", error.what());
  }
}

}  // namespace quell
