#include "gpu/blas.h"

#include <bit>
#include <utility>

#include "base/error.h"
#include "gpu/check.h"

namespace quell::gpu {
namespace {

void check(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) throw Error("{} failed on the GPU: {}", call, cublasLtGetStatusString(status));
}

// cuBLAS is column-major, so it sees each of our tensors transposed.
cublasLtMatrixLayoutOpaque_t layout_of(const TensorView& tensor, int rows, int cols) {
  cublasLtMatrixLayoutOpaque_t layout{};
  QUELL_CHECKED(cublasLtMatrixLayoutInit, &layout, tensor.precision == Precision::fp32 ? CUDA_R_32F : CUDA_R_16BF, cols,
                rows, tensor.stride);
  return layout;
}

cublasLtMatmulDescOpaque_t operation_of(Transposed transposed, const float* bias) {
  cublasLtMatmulDescOpaque_t operation{};
  QUELL_CHECKED(cublasLtMatmulDescInit, &operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  if (transposed != Transposed::nn) {
    const cublasOperation_t transpose = CUBLAS_OP_T;
    QUELL_CHECKED(cublasLtMatmulDescSetAttribute, &operation,
                  transposed == Transposed::nt ? CUBLASLT_MATMUL_DESC_TRANSA : CUBLASLT_MATMUL_DESC_TRANSB, &transpose,
                  sizeof transpose);
  }
  if (bias != nullptr) {
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    QUELL_CHECKED(cublasLtMatmulDescSetAttribute, &operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                  sizeof epilogue);
    QUELL_CHECKED(cublasLtMatmulDescSetAttribute, &operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                  static_cast<const void*>(&bias), sizeof bias);
  }
  return operation;
}

cublasLtMatmulPreferenceOpaque_t preference_for(size_t workspace_bytes, const TensorView& a, const TensorView& b,
                                                const TensorView& c) {
  cublasLtMatmulPreferenceOpaque_t preference{};
  QUELL_CHECKED(cublasLtMatmulPreferenceInit, &preference);
  QUELL_CHECKED(cublasLtMatmulPreferenceSetAttribute, &preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                &workspace_bytes, sizeof workspace_bytes);
  // The other ways to join a split sum round to bf16 on the way, or have no fixed order.
  const uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
  QUELL_CHECKED(cublasLtMatmulPreferenceSetAttribute, &preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                &reductions, sizeof reductions);
  // Some columns of a wider tensor are less aligned than the 256 bytes that cuBLAS takes for granted.
  for (const auto& [attribute, tensor] : {std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, b},
                                          std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, a},
                                          std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c},
                                          std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, c}}) {
    const uint32_t bytes = 1U << std::countr_zero(reinterpret_cast<uintptr_t>(tensor.data) | 256U);
    QUELL_CHECKED(cublasLtMatmulPreferenceSetAttribute, &preference, attribute, &bytes, sizeof bytes);
  }
  return preference;
}

}  // namespace

Blas::Blas() {
  cublasLtHandle_t handle = nullptr;
  QUELL_CHECKED(cublasLtCreate, &handle);
  handle_.reset(handle);
}

void Blas::multiply(const Queue& queue, Transposed transposed, const TensorView& a, const TensorView& b,
                    const TensorView& c, const float* bias) const {
  product_depth(transposed, a, b, c);
  // The fast kernels need widths that are multiples of 8, which the zero padding supplies. The batch, which is always
  // a's rows, stays as it is: the rows after it may be in use.
  const auto padded = [](int size) { return round_up(size, 8); };
  auto a_layout = layout_of(a, a.rows, padded(a.cols));
  auto b_layout = layout_of(b, transposed == Transposed::tn ? b.rows : padded(b.rows), padded(b.cols));
  auto c_layout = layout_of(c, transposed == Transposed::tn ? padded(c.rows) : c.rows, padded(c.cols));
  auto operation = operation_of(transposed, bias);
  auto preference = preference_for(queue.workspace_bytes, a, b, c);

  // Transposed, c = a * b reads c' = b' * a'. The algorithm is chosen by rule: timing would vary from run to run.
  cublasLtMatmulHeuristicResult_t choice{};
  int choices = 0;
  QUELL_CHECKED(cublasLtMatmulAlgoGetHeuristic, handle_.get(), &operation, &b_layout, &a_layout, &c_layout, &c_layout,
                &preference, 1, &choice, &choices);
  if (choices == 0) throw Error("cuBLAS has no kernel for a product of {} by {}", c.rows, c.cols);
  const float one = 1;
  const float zero = 0;
  QUELL_CHECKED(cublasLtMatmul, handle_.get(), &operation, &one, b.data, &b_layout, a.data, &a_layout, &zero, c.data,
                &c_layout, c.data, &c_layout, &choice.algo, queue.workspace, queue.workspace_bytes, queue.stream);
}

}  // namespace quell::gpu
