#include "gpu/handles.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "gpu/check.h"

namespace quell::gpu {

Stream make_stream(Priority priority) {
  int lowest = 0;
  int highest = 0;
  QUELL_CHECKED(cudaDeviceGetStreamPriorityRange, &lowest, &highest);
  cudaStream_t stream = nullptr;
  QUELL_CHECKED(cudaStreamCreateWithPriority, &stream, cudaStreamNonBlocking,
                priority == Priority::high ? highest : lowest);
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  QUELL_CHECKED(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  return Event(event);
}

PinnedMemory make_pinned_memory(size_t bytes) {
  void* memory = nullptr;
  QUELL_CHECKED(cudaMallocHost, &memory, bytes);
  return PinnedMemory(memory);
}

CardMemory make_card_memory(size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    size_t free = 0;
    size_t total = 0;
    QUELL_CHECKED(cudaMemGetInfo, &free, &total);
    throw Error(
        "the GPU is out of memory: {} MiB more are needed, and {} of its {} MiB are free. Use a smaller batch, "
        "network or pool-mb, or --device cpu",
        divide_up(bytes, 1 << 20), free >> 20, total >> 20);
  }
  check(status, "cudaMalloc");
  return CardMemory(memory);
}

}  // namespace quell::gpu
