#pragma once

#include <cuda_runtime_api.h>

namespace quell::gpu {

/// The properties of one GPU that decide how kernels run on it.
struct Card {
  int index = 0;
  int capability = 0;  ///< 90 for compute capability 9.0.
  int multiprocessors = 0;
};

/// Where a kernel or product runs. Others own the stream and the workspace.
struct Queue {
  Card card;
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
  bool is_main = true;
};

}  // namespace quell::gpu
