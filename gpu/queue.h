#pragma once

#include <cuda_runtime_api.h>

namespace quell::gpu {

/// The properties of one GPU that decide how kernels run on it.
struct Card {
  int index = 0;
  int capability = 0;  ///< 90 for compute capability 9.0.
  int multiprocessors = 0;
  size_t shared_bytes = 0;  ///< The most that a block may ask for.

  /// Whether it runs the kernels in fused/hopper/.
  bool is_hopper() const { return capability == 90 && shared_bytes >= 227 << 10; }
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
