#include "gpu/cuda_backend.h"
#include "gpu/kernels/dense_primitives.h"

namespace quell::gpu {

void CudaBackend::part_loss(const PartLoss& loss) {
  loss.require_shapes();
  gpu::part_loss(queue(), loss);
}

void CudaBackend::sample_units(TensorView probabilities, const UnitSampler& sampler, TensorView states) {
  require_shape(states, probabilities.rows, probabilities.cols, "a layer's states");
  gpu::sample_units(queue(), probabilities, sampler, states);
}

void CudaBackend::add_scaled(TensorView from, float factor, TensorView to, float kept) {
  require_shape(to, from.rows, from.cols, "a scaled sum");
  gpu::add_scaled(queue(), from, factor, to, kept);
}

}  // namespace quell::gpu
