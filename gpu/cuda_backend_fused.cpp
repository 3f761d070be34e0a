// Where the card has a fused kernel for the shape, it takes the place of the primitives.

#include <algorithm>

#include "gpu/cuda_backend.h"
#include "gpu/hopper/fused_halves.h"
#include "gpu/hopper/fused_products.h"
#include "gpu/kernels/kernels.h"

namespace quell::gpu {
namespace {

void require_shapes(const HalfErrors& errors) {
  require_shape(errors.dy, errors.x.rows, errors.x.cols, "a half's output error");
  require_shape(errors.dx, errors.x.rows, errors.x.cols, "a half's input error");
}

}  // namespace

void CudaBackend::dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) {
  if (!hopper::try_dense(queue(), input, layer, dropout, output)) Backend::dense(input, layer, dropout, output);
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

void CudaBackend::time_half(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                            const HalfScratch& scratch, TensorView y) {
  if (history.hidden.data != nullptr || !hopper::can_fuse_half(queue().card, x, half)) {
    Backend::time_half(x, half, shape, history, scratch, y);
    return;
  }
  require_shape(x, shape.rows(), half.in_weights.cols, "a half's input");
  require_shape(y, x.rows, x.cols, "a half's output");
  hopper::time_half(queue(), x, half, shape, y);
}

void CudaBackend::band_half(TensorView x, const BandHalf& half, const HalfScratch& scratch, TensorView y) {
  if (!hopper::can_fuse_half(queue().card, x)) {
    Backend::band_half(x, half, scratch, y);
    return;
  }
  require_shape(x, round_up(x.rows, kBands), half.in_weights.cols, "a half's input");
  require_shape(y, x.rows, x.cols, "a half's output");
  hopper::band_half(queue(), x, half, y);
}

void CudaBackend::time_half_backward(const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                                     const HalfScratch& scratch, const TimeHalf& gradients) {
  if (!hopper::can_fuse_half(queue().card, errors.x, half)) {
    TrainingBackend::time_half_backward(errors, half, shape, scratch, gradients);
    return;
  }
  require_shape(errors.x, shape.rows(), half.in_weights.cols, "a half's input");
  require_shapes(errors);
  hopper::time_half_backward(queue(), errors, half, shape, gradients);
}

void CudaBackend::band_half_backward(const HalfErrors& errors, const BandHalf& half, const HalfScratch& scratch,
                                     const BandHalf& gradients) {
  if (!hopper::can_fuse_half(queue().card, errors.x)) {
    TrainingBackend::band_half_backward(errors, half, scratch, gradients);
    return;
  }
  require_shape(errors.x, round_up(errors.x.rows, kBands), half.in_weights.cols, "a half's input");
  require_shapes(errors);
  hopper::band_half_backward(queue(), errors, half, gradients);
}

void CudaBackend::orthogonalise(std::span<const OrthogonalStep> steps, float momentum) {
  if (std::ranges::all_of(steps, fits_one_block)) {
    gpu::orthogonalise(queue(), steps, momentum);
  } else {
    TrainingBackend::orthogonalise(steps, momentum);
  }
}

}  // namespace quell::gpu
