#pragma once

#include <cuda_runtime_api.h>

namespace quell::gpu {

/// Throws an Error that names the call unless it succeeded.
void check(cudaError_t status, const char* call);

}  // namespace quell::gpu

/// Calls a function of CUDA or cuBLAS and checks its status.
#define QUELL_CHECKED(function, ...) check(function(__VA_ARGS__), #function)
