#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "nnet/file/migration.h"
#include "nnet/model.h"

namespace quell {

/// Goes up when a reader of the present format would misread a new file. docs/model-file.md describes the format.
inline constexpr int kModelFormatVersion = 2;

struct ModelFile {
  Model model;
  int format_version = kModelFormatVersion;
  /// JSON with the model's settings under "model", and under "training" those that it was trained with.
  std::string configuration;
  SettingTexts training;  ///< The latter.
};

/// The bytes of a model file. `training` is recorded for people and has no effect on the model.
std::string encode_model(const Model& model, const Settings& training = {});
/// The same model and record of its training, in half the bytes.
std::string encode_model_in_float16(const ModelFile& file);

/// Throws an Error that says why the bytes are not a usable model.
ModelFile decode_model(std::string_view bytes);
/// The same from a file, with a FileError.
ModelFile load_model(const std::filesystem::path& path);

}  // namespace quell
