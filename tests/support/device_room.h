#pragma once

#include <exception>

#include "nnet/backend.h"

namespace quell {

/// Whether the device grants that much memory in one piece.
inline bool has_room_for(Backend& backend, size_t bytes) {
  try {
    return backend.allocate(bytes) != nullptr;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace quell
