#include "enhance/model_file.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "enhance/json_text.h"
#include "enhance/sealed_file.h"

namespace quell {
namespace {

constexpr SealedFormat kFormat{"quell-model", kModelFormatVersion, "config", kMaxModelMib};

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
  return encode_sealed(kFormat, configuration, model.weights);
}

ModelFile decode_model(std::string_view bytes) {
  auto [version, configuration, weights] = decode_sealed(kFormat, bytes);
  ModelFile file{{parse_config(configuration), std::move(weights)}, version, configuration};
  file.model.validate();
  return file;
}

ModelFile load_model(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, kFormat.max_mib);
  try {
    return decode_model(bytes);
  } catch (const Error& error) {
    throw FileError(path, "not a usable model: {}", error.what());
  }
}

}  // namespace quell
