#include "gpu/check.h"

#include "base/error.h"

namespace quell::gpu {

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Keeps a later check from reporting the same failure.
  throw Error("{} failed on the GPU: {}", call, cudaGetErrorString(status));
}

}  // namespace quell::gpu
