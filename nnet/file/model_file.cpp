#include "nnet/file/model_file.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "nnet/cpu/packed_weights.h"
#include "nnet/file/json_text.h"
#include "nnet/file/migration.h"
#include "nnet/file/tensor_file.h"
#include "nnet/graph/graph.h"

namespace quell {
namespace {

constexpr TensorFormat kFormat{"quell-model", kModelFormatVersion, "config", kMaxModelMib};

ModelConfig parse_config(SettingTexts texts, int version) {
  if (version == 1) migrate_model_settings(texts);
  ModelConfig config;
  Settings settings;
  config.declare(settings);
  for (const auto& [name, text] : texts) {
    const Setting* setting = settings.find(name);
    if (setting == nullptr) throw Error("it has the setting '{}', which needs a newer Quell", name);
    setting->parse(text);
  }
  // Defaults may change from release to release, so none may decide what a file means.
  Settings needed;
  config.declare(needed, config.network);
  for (const Setting& setting : needed.all()) {
    if (!texts.contains(setting.name)) throw Error("it lacks the setting '{}'", setting.name);
  }
  config.resolve();
  return config;
}

SettingTexts texts_of(const nlohmann::json& values) {
  SettingTexts texts;
  for (const auto& [name, value] : values.items()) texts[name] = setting_text(value);
  return texts;
}

/// `type` holds the model's values.
std::string encode_as(StoredType type, const Model& model, const nlohmann::json& training) {
  model.validate();
  ModelConfig config = model.config;
  Settings settings;
  config.declare(settings, config.network);
  const std::string configuration = nlohmann::json{{"model", to_json(settings)}, {"training", training}}.dump();
  return encode_tensor_file(kFormat, configuration, model.weights, type);
}

/// Those that a CPU multiplies in eight bits are rounded as it would, so that GPUs and ONNX sound more like it.
Weights exported_weights(const Model& model) {
  Weights weights = rounded_to_float16(model.weights);
  if (model.config.network != NetworkKind::band || !model.config.band.int8) return weights;
  const Graph graph = model.config.graph();
  for (const Layer& layer : graph.layers()) {
    for (const Node& node : layer.nodes()) {
      if (graph.is_outer(layer) || node.operation.as<Linear>() == nullptr) continue;
      const ParameterSpec& spec = layer.parameters()[node.first_parameter];
      if (!cpu::Int8Weights::takes(spec.shape.back())) continue;
      Matrix matrix = weights.matrix(spec.name, spec.shape);
      for (int row = 0; row < matrix.rows(); ++row) cpu::Int8Weights::round(matrix.row(row));
      weights.set_matrix(spec.name, matrix);
    }
  }
  return weights;
}

}  // namespace

std::string encode_model(const Model& model, const Settings& training) {
  return encode_as(StoredType::float32, model, to_json(training));
}

std::string encode_model_in_float16(const ModelFile& file) {
  return encode_as(StoredType::float16, {file.model.config, exported_weights(file.model)},
                   parse_json(file.configuration).value("training", nlohmann::json::object()));
}

ModelFile decode_model(std::string_view bytes) {
  auto [version, configuration, weights] = decode_tensor_file(kFormat, bytes);
  ModelFile file{.format_version = version, .configuration = configuration};
  try {
    const nlohmann::json values = parse_json(configuration);
    file.model.config = parse_config(texts_of(values.at("model")), version);
    file.training = texts_of(values.value("training", nlohmann::json::object()));
  } catch (const nlohmann::json::exception&) {
    throw Error("its configuration is damaged");
  }
  file.model.weights = version == 1 ? migrate_arrays(weights) : std::move(weights);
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
