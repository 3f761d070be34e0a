#include "gpu/staging.h"

#include <algorithm>
#include <cstring>

#include "gpu/check.h"

namespace quell::gpu {
namespace {

constexpr size_t kHalfBytes = 4 << 20;

}  // namespace

Staging::Staging() {
  for (Half& half : halves_) half = {make_pinned_memory(kHalfBytes), make_event()};
}

void Staging::upload(cudaStream_t stream, const void* host, void* to, size_t bytes) {
  Half& half = halves_.front();
  for (size_t done = 0; done < bytes;) {
    if (used_ == kHalfBytes) {
      QUELL_CHECKED(cudaEventRecord, half.read.get(), stream);
      std::swap(halves_.front(), halves_.back());
      QUELL_CHECKED(cudaEventSynchronize, half.read.get());
      used_ = 0;
    }
    const size_t piece = std::min(bytes - done, kHalfBytes - used_);
    char* pinned = static_cast<char*>(half.memory.get()) + used_;
    std::memcpy(pinned, static_cast<const char*>(host) + done, piece);
    QUELL_CHECKED(cudaMemcpyAsync, static_cast<char*>(to) + done, pinned, piece, cudaMemcpyHostToDevice, stream);
    used_ += piece;
    done += piece;
  }
}

}  // namespace quell::gpu
