#include "enhance/built_in_model.h"

#include <array>

namespace quell {

/// cmake/Embed.cmake defines them.
extern const std::string_view studio_bytes, live_bytes, tiny_bytes;
extern const std::string_view studio_keep_room_bytes, live_keep_room_bytes, tiny_keep_room_bytes;

namespace {

struct BuiltIn {
  std::string_view name;
  const std::string_view* bytes;
};

const std::string_view* bytes_of(std::string_view name) {
  static constexpr std::array<BuiltIn, 6> kModels{{{kStudioModel, &studio_bytes},
                                                   {kLiveModel, &live_bytes},
                                                   {"tiny", &tiny_bytes},
                                                   {"studio-keep-room", &studio_keep_room_bytes},
                                                   {"live-keep-room", &live_keep_room_bytes},
                                                   {"tiny-keep-room", &tiny_keep_room_bytes}}};
  for (const BuiltIn& model : kModels) {
    if (model.name == main_name(name)) return model.bytes;
  }
  return nullptr;
}

}  // namespace

std::string_view main_name(std::string_view name) { return name == "built-in" ? kLiveModel : name; }

bool is_built_in(std::string_view name) { return bytes_of(name) != nullptr; }

ModelFile built_in_model() { return decode_model(live_bytes); }

ModelFile open_model(const std::filesystem::path& path) {
  const std::string_view* const bytes = bytes_of(path.string());
  return bytes != nullptr ? decode_model(*bytes) : load_model(path);
}

}  // namespace quell
