#pragma once

#include <cublasLt.h>

#include "gpu/handles.h"
#include "gpu/queue.h"
#include "nnet/tensor_view.h"

namespace quell::gpu {

/// Matrix products of any shape by cuBLASLt, summed in fp32. One thread uses it at a time.
class Blas {
 public:
  Blas();

  void multiply(const Queue& queue, Transposed transposed, const TensorView& a, const TensorView& b,
                const TensorView& c) const;

 private:
  Owned<cublasLtHandle_t, cublasLtDestroy> handle_;
};

}  // namespace quell::gpu
