#pragma once

#include "nnet/file/model_file.h"

namespace quell {

/// What stands for the built-in model where a model file's path is expected.
inline constexpr std::string_view kBuiltInModelName = "built-in";

/// Whether models/default.safetensors was there when this library was built.
bool has_built_in_model();
/// Throws an Error if there is none.
ModelFile built_in_model();

/// The built-in model if `path` is kBuiltInModelName, and else the file.
ModelFile open_model(const std::filesystem::path& path);

}  // namespace quell
