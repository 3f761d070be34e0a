#pragma once

#include "nnet/file/model_file.h"

// The files of models/, which are in the library. Their names stand for them where a model file's path is expected.

namespace quell {

inline constexpr std::string_view kStudioModel = "studio", kLiveModel = "live";
/// After a name, for the model's twin that leaves reverberation alone.
inline constexpr std::string_view kKeepRoomSuffix = "-keep-room";

bool is_built_in(std::string_view name);
/// `live`. A program that calls nothing else here can be linked without the others.
ModelFile built_in_model();
/// A built-in model if `path` is the name of one, and else the file.
ModelFile open_model(const std::filesystem::path& path);

/// The name that `name` stands for: "built-in" is another for `live`.
std::string_view main_name(std::string_view name);

}  // namespace quell
