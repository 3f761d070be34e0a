#include "enhance/built_in_model.h"

#include "base/error.h"

namespace quell {

/// cmake/Embed.cmake defines it.
extern const std::string_view built_in_model_bytes;

bool has_built_in_model() { return !built_in_model_bytes.empty(); }

ModelFile built_in_model() {
  if (!has_built_in_model())
    throw Error("this Quell was built without models/default.safetensors, so name a model file");
  return decode_model(built_in_model_bytes);
}

ModelFile open_model(const std::filesystem::path& path) {
  return path == kBuiltInModelName ? built_in_model() : load_model(path);
}

}  // namespace quell
