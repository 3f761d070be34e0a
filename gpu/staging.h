#pragma once

#include <array>

#include "gpu/handles.h"

namespace quell::gpu {

/// Uploads through two pinned buffers in turn: the host fills one while the card reads the other, and the caller
/// does not wait for the stream to catch up.
class Staging {
 public:
  Staging();

  void upload(cudaStream_t stream, const void* host, void* to, size_t bytes);

 private:
  struct Half {
    PinnedMemory memory;
    Event read;
  };

  std::array<Half, 2> halves_;
  size_t used_ = 0;  ///< Bytes of the first half that are taken.
};

}  // namespace quell::gpu
