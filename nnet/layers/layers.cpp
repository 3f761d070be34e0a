#include "nnet/layers/layers.h"

#include <fmt/ranges.h>

#include <map>

#include "base/error.h"

// Each layer's name in `block`, and the function in this folder that defines it.
// clang-format off
#define QUELL_LAYERS(LAYER) \
  LAYER("backward-recurrence", backward_recurrence) \
  LAYER("band-gate", band_gate) \
  LAYER("recurrence", recurrence) \
  LAYER("taps", taps)
// clang-format on

namespace quell {

#define QUELL_DECLARE(name, function) LayerDefinition function;
QUELL_LAYERS(QUELL_DECLARE)

namespace {

const std::map<std::string_view, LayerDefinition*>& layers() {
#define QUELL_LIST(name, function) {name, function},
  static const std::map<std::string_view, LayerDefinition*> all{QUELL_LAYERS(QUELL_LIST)};
  return all;
}

}  // namespace

std::vector<std::string> layer_names() {
  std::vector<std::string> names;
  for (const auto& [name, definition] : layers()) names.emplace_back(name);
  return names;
}

LayerDefinition& find_layer(std::string_view name) {
  const auto found = layers().find(name);
  if (found == layers().end()) {
    throw UsageError("block has the unknown layer {:?}; there are {}", name, fmt::join(layer_names(), ", "));
  }
  return *found->second;
}

}  // namespace quell
