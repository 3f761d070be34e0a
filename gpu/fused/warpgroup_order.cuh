#pragma once

// How Hopper's asynchronous products are ordered against the other work of a warpgroup of four warps.

namespace quell::gpu::warpgroup {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool kIsAvailable = true;
#define QUELL_ON_HOPPER(...) asm volatile(__VA_ARGS__)
#else
inline constexpr bool kIsAvailable = false;
#define QUELL_ON_HOPPER(...) __trap()
#endif

/// Before a barrier, shows this thread's writes to shared memory to the tensor cores.
__device__ inline void show_writes() { QUELL_ON_HOPPER("fence.proxy.async.shared::cta;" :: : "memory"); }

// Products are started between these two.
__device__ inline void begin() { QUELL_ON_HOPPER("wgmma.fence.sync.aligned;" :: : "memory"); }
__device__ inline void commit() { QUELL_ON_HOPPER("wgmma.commit_group.sync.aligned;" :: : "memory"); }

/// Waits for all products but those of the latest `Pending` commits.
template <int Pending = 0>
__device__ void await() {
  QUELL_ON_HOPPER("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

#undef QUELL_ON_HOPPER

}  // namespace quell::gpu::warpgroup
