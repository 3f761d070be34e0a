#pragma once

#include <cstdint>

// Asynchronous copies from global to shared memory, for cards from Ampere on.

namespace quell::gpu::fused {

/// Of 16 bytes; or of zeros, unless the source `exists`.
__device__ inline void start_copy([[maybe_unused]] const void* from, [[maybe_unused]] uint32_t to,
                                  [[maybe_unused]] bool exists = true) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(exists ? 16 : 0) : "memory");
#endif
}

/// Closes a group of copies.
__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of the thread's copies but the latest `Pending` groups.
template <int Pending>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace quell::gpu::fused
