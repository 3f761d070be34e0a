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

  /// A `bias` is added to each row of an fp32 `c`.
  void multiply(const Queue& queue, Transposed transposed, const TensorView& a, const TensorView& b,
                const TensorView& c, const float* bias = nullptr) const;

 private:
  Owned<cublasLtHandle_t, cublasLtDestroy> handle_;
};

}  // namespace quell::gpu
