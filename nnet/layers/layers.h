#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nnet/graph/layer.h"

namespace quell {

/// What a layer of a band network may know of its place.
struct BlockPlace {
  int block = 0;  ///< From 0.
  /// Whether some layer of the network looks ahead anyway, so that looking ahead adds no delay.
  bool may_look_ahead = false;
};

/// Says which operations a layer is made of. Its result has as many channels as `x`.
using LayerDefinition = Value(Value x, const BlockPlace& place);

/// The names that `block` takes.
std::vector<std::string> layer_names();
/// Throws a UsageError that names an unknown layer, and those there are.
LayerDefinition& find_layer(std::string_view name);

}  // namespace quell
