#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "gpu/check.h"
#include "gpu/queue.h"

namespace quell::gpu {

constexpr int kWarp = 32;

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  size_t shared_bytes = 0;
  unsigned cluster = 1;  ///< Neighbouring blocks that can read each other's shared memory.
};

/// Every kernel calls this before it touches global memory. From Hopper on, `launch` lets a kernel start while the one
/// before it still runs, which hides most of the gap between them; this is where it then waits. Side streams
/// go without, since a waiting kernel takes up room.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class Kernel>
cudaFuncAttributes attributes_of(Kernel kernel) {
  cudaFuncAttributes attributes{};
  QUELL_CHECKED(cudaFuncGetAttributes, &attributes, kernel);
  return attributes;
}

/// The architecture that a kernel was compiled for, which may be older than the card.
template <class Kernel>
int compiled_for(Kernel kernel) {
  return attributes_of(kernel).ptxVersion;
}

template <class Kernel>
void allow_shared_memory(const Queue& queue, Kernel kernel, const LaunchShape& shape) {
  constexpr size_t kSharedWithoutAsking = 48 << 10;
  const size_t shared_bytes = attributes_of(kernel).sharedSizeBytes + shape.shared_bytes;
  if (shared_bytes > queue.card.shared_bytes) check(cudaErrorLaunchOutOfResources, "a launch");
  if (shared_bytes > kSharedWithoutAsking) {
    QUELL_CHECKED(cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shape.shared_bytes);
  }
}

/// How many of a kernel's blocks the card holds at once.
template <class Kernel>
int resident_count(const Queue& queue, Kernel kernel, const LaunchShape& shape) {
  allow_shared_memory(queue, kernel, shape);
  int each = 0;
  QUELL_CHECKED(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &each, kernel, shape.threads.x * shape.threads.y,
                shape.shared_bytes);
  return std::max(each, 1) * queue.card.multiprocessors;
}

template <class... Parameters, class... Arguments>
void launch(const Queue& queue, void (*kernel)(Parameters...), const LaunchShape& shape, Arguments... arguments) {
  allow_shared_memory(queue, kernel, shape);
  cudaLaunchAttribute attributes[2] = {{.id = cudaLaunchAttributeProgrammaticStreamSerialization},
                                       {.id = cudaLaunchAttributeClusterDimension}};
  attributes[0].val.programmaticStreamSerializationAllowed = queue.is_main && compiled_for(kernel) >= 90;
  attributes[1].val.clusterDim = {shape.cluster, 1, 1};
  const cudaLaunchConfig_t config{shape.blocks, shape.threads, shape.shared_bytes,
                                  queue.stream, attributes,    shape.cluster > 1 ? 2U : 1U};
  QUELL_CHECKED(cudaLaunchKernelEx, &config, kernel, arguments...);
}

}  // namespace quell::gpu
