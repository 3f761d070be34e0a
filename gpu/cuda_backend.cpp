#include "gpu/cuda_backend.h"

#include "base/error.h"
#include "gpu/check.h"
#include "gpu/kernels/kernels.h"
#include "gpu/ops/kernels.h"

namespace quell::gpu {

// An upload may still be reading the pinned buffers.
CudaBackend::~CudaBackend() { streams_.drain(); }

DeviceMemory CudaBackend::allocate(size_t bytes) {
  if (bytes == 0) return {};
  cudaStream_t stream = queue().stream;
  CardMemory memory = make_card_memory(bytes);
  QUELL_CHECKED(cudaMemsetAsync, memory.get(), 0, bytes, stream);
  return {memory.release(), CardMemory::deleter_type()};
}

void CudaBackend::copy_in(const void* host, void* to, size_t bytes) {
  staging_.upload(queue().stream, host, to, bytes);
}

void CudaBackend::copy_out(const void* from, void* host, size_t bytes) {
  QUELL_CHECKED(cudaMemcpyAsync, host, from, bytes, cudaMemcpyDeviceToHost, queue().stream);
  wait();
}

void CudaBackend::clear(void* memory, size_t bytes) {
  QUELL_CHECKED(cudaMemsetAsync, memory, 0, bytes, queue().stream);
}

void CudaBackend::wait() { QUELL_CHECKED(cudaStreamSynchronize, queue().stream); }

void CudaBackend::convert(TensorView from, TensorView to) {
  require_shape(to, from.rows, from.cols, "a converted tensor");
  gpu::convert(queue(), from, to);
}

void CudaBackend::gather_windows(const WindowSource& source, const Dropout& dropout, TensorView batch) {
  require_shape(batch, batch.rows, source.layout.width(), "a batch of windows");
  gpu::gather_windows(queue(), source, dropout, batch);
}

void CudaBackend::segment_means(const float* values, int cols, std::span<const Segment> segments, float* means) {
  gpu::segment_means(queue(), values, cols, segments.data(), std::ssize(segments), means);
}

void CudaBackend::multiply_nt(TensorView a, TensorView b, TensorView c) {
  blas_.multiply(queue(), Transposed::nt, a, b, c);
}

void CudaBackend::multiply_nn(TensorView a, TensorView b, TensorView c) {
  blas_.multiply(queue(), Transposed::nn, a, b, c);
}

void CudaBackend::multiply_tn(TensorView a, TensorView b, TensorView c) {
  blas_.multiply(queue(), Transposed::tn, a, b, c);
}

void CudaBackend::activate(TensorView x, TensorView bias, Activation activation, const Dropout& dropout) {
  require_shape(bias, 1, x.cols, "a bias");
  gpu::activate(queue(), x, bias, activation, dropout);
}

void CudaBackend::squared_error(const SquaredError& loss) {
  loss.require_shapes();
  gpu::squared_error(queue(), loss);
}

void CudaBackend::activate_backward(TensorView error, const SavedOutput& output) {
  require_shape(output.values, error.rows, error.cols, "a saved output");
  gpu::activate_backward(queue(), error, output);
}

void CudaBackend::column_sums(TensorView x, TensorView sums) {
  require_shape(sums, 1, x.cols, "a row of column sums");
  gpu::column_sums(queue(), x, sums);
}

void CudaBackend::add_mean(std::span<const float> values, double* total) {
  gpu::add_mean(queue(), values.data(), std::ssize(values), total);
}

void CudaBackend::advance(const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step) {
  gpu::advance(queue(), schedule, rule, rates, step);
}

void CudaBackend::update(const UpdateTarget& target, TensorView gradient, const UpdateRule& rule) {
  require_shape(gradient, target.weights.rows, target.weights.cols, "a gradient");
  gpu::update(queue(), target, gradient, rule);
}

void CudaBackend::clip_norm(TensorView gradients, float limit) { gpu::clip_norm(queue(), gradients, limit); }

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

void CudaBackend::band_features(const BandFeatures& job) { gpu::band_features(queue(), job); }

void CudaBackend::analyse(const StftJob& job) {
  if (job.frame > kLongestFrame)
    throw Error("a GPU mixes in frames of up to {} samples; use --device cpu", kLongestFrame);
  gpu::analyse(queue(), job);
}

void CudaBackend::synthesise(const StftJob& job) { gpu::synthesise(queue(), job); }

void CudaBackend::run(const TeamJob& job) { gpu::run(queue(), job); }

void CudaBackend::forward(const Operation& operation, const OpCall& call) {
  operation.visit([&]<class Kind>(const Kind& kind) {
    if constexpr (std::is_same_v<Kind, Linear>) {
      run_product(kind, call);
    } else {
      gpu::forward(queue(), kind, call);
    }
  });
}

void CudaBackend::backward(const Operation& operation, const OpCall& call, const OpGradients& gradients) {
  operation.visit([&](const auto& kind) {
    if constexpr (kHasBackwardKernel<decltype(kind)>) gpu::backward(queue(), kind, call, gradients);
  });
}

}  // namespace quell::gpu
