#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

namespace quell::gpu {

template <auto Destroy>
struct Destroyer {
  // Nothing can be done about a failure here, and the next checked call reports a broken device.
  void operator()(auto* handle) const { Destroy(handle); }
};

/// Owns a handle of a C library.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using PinnedMemory = Owned<void*, cudaFreeHost>;
using CardMemory = Owned<void*, cudaFree>;

enum class Priority { low, high };

// These all act on the calling thread's current card.
Stream make_stream(Priority priority);
Event make_event();
PinnedMemory make_pinned_memory(size_t bytes);
/// Says how much was wanted and how much is left if the card is full.
CardMemory make_card_memory(size_t bytes);

}  // namespace quell::gpu
