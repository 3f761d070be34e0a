// Where the card has a fused kernel for the shape, it takes the place of the primitives.

#include <algorithm>

#include "gpu/cuda_backend.h"
#include "gpu/fused/hopper/fused_products.h"
#include "gpu/kernels/kernels.h"

namespace quell::gpu {

Fusion CudaBackend::fuse(const FusionRequest& request) { return fuser_.fuse(request); }

void CudaBackend::dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) {
  if (hopper::try_dense(queue(), input, layer, dropout, output)) return;
  // cuBLAS wants a bias in the result's precision, and ours are fp32.
  if (layer.activation == Activation::linear && !dropout.is_on() && output.precision == Precision::fp32) {
    blas_.multiply(queue(), Transposed::nt, input, layer.weights, output, layer.bias.floats());
  } else {
    Backend::dense(input, layer, dropout, output);
  }
}

void CudaBackend::run_product(const Linear& linear, const OpCall& call) {
  if (!linear.has_residual || call.output.precision != Precision::bf16) {
    linear.forward(*this, call);
  } else if (const DenseLayer layer{call.parameters[0], call.parameters[1]};
             !hopper::try_residual(queue(), call.inputs[0], layer, call.inputs[1], call.output)) {
    multiply_nt(call.inputs[0], layer.weights, call.output);
    add_residual(queue(), call.output, layer.bias, call.inputs[1]);
  }
}

TensorView CudaBackend::dense_backward(TensorView error, TensorView weights, const SavedOutput& below,
                                       TensorView error_below, TensorView strip_sums) {
  const auto fused = hopper::try_dense_backward(queue(), error, weights, below, error_below, strip_sums);
  return fused ? *fused : TrainingBackend::dense_backward(error, weights, below, error_below, strip_sums);
}

void CudaBackend::update_by_product(const UpdateTarget& target, TensorView error, TensorView input, TensorView scratch,
                                    const UpdateRule& rule) {
  if (hopper::try_update_by_product(queue(), target, error, input, rule)) return;
  TrainingBackend::update_by_product(target, error, input, scratch, rule);
}

void CudaBackend::orthogonalise(std::span<const OrthogonalStep> steps, float momentum) {
  if (std::ranges::all_of(steps, is_small)) {
    gpu::orthogonalise(queue(), steps, momentum);
  } else {
    TrainingBackend::orthogonalise(steps, momentum);
  }
}

}  // namespace quell::gpu
