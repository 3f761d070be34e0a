// The back end's operations for the band network and for mixing.

#include "base/error.h"
#include "gpu/cuda_backend.h"
#include "gpu/kernels/band.h"
#include "gpu/kernels/mixing.h"

namespace quell::gpu {
namespace {

void require_whole_frames(const TensorView& tensor) {
  require_shape(tensor, round_up(tensor.rows, kBands), tensor.cols, "a tensor of bands");
}

}  // namespace

void CudaBackend::frame_powers(TensorView spectra, float* powers) { gpu::frame_powers(queue(), spectra, powers); }

void CudaBackend::band_features(const BandFeatures& job) {
  job.require_shapes();
  gpu::band_features(queue(), job);
}

void CudaBackend::add_rows(TensorView addend, TensorView y) {
  require_whole_frames(y);
  require_shape(addend, addend.rows, y.cols, "an addend");
  gpu::add_rows(queue(), addend, y);
}

void CudaBackend::rms_norm(TensorView x, TensorView gain, TensorView y) {
  require_whole_frames(x);
  require_shape(gain, 1, x.cols, "a norm's gain");
  require_shape(y, x.rows, x.cols, "a norm's result");
  gpu::rms_norm(queue(), x, gain, y);
}

void CudaBackend::apply_taps(TensorView hidden, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                             TensorView result) {
  require_tap_shapes(hidden, half, shape, result);
  gpu::apply_taps(queue(), hidden, half, shape, history, result);
}

void CudaBackend::gate(TensorView hidden, TensorView mix, TensorView gated) {
  require_gate_shapes(hidden, mix, gated);
  gpu::gate(queue(), hidden, mix, gated);
}

void CudaBackend::band_sums(TensorView x, TensorView sums) {
  require_whole_frames(x);
  require_shape(sums, sums.rows == 1 ? 1 : kBands, x.cols, "the sums of bands");
  gpu::band_sums(queue(), x, sums);
}

void CudaBackend::rms_norm_backward(const HalfErrors& errors, TensorView gain, TensorView gain_gradient) {
  require_whole_frames(errors.x);
  errors.require_shapes(errors.x.cols);
  require_shape(gain_gradient, 1, errors.x.cols, "a norm's gradient");
  gpu::rms_norm_backward(queue(), errors, gain, gain_gradient);
}

void CudaBackend::taps_backward(const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                                TensorView taps_gradient) {
  require_tap_shapes(errors.x, half, shape, errors.dy);
  errors.require_shapes(errors.x.cols);
  gpu::taps_backward(queue(), errors, half, shape, taps_gradient);
}

void CudaBackend::gate_backward(const HalfErrors& errors, TensorView mix, TensorView mix_gradient) {
  require_gate_shapes(errors.x, mix, errors.dy);
  errors.require_shapes(errors.dy.cols);
  gpu::gate_backward(queue(), errors, mix, mix_gradient);
}

void CudaBackend::find_misses(const Masking& job, TensorView misses) {
  job.require_shapes(misses);
  gpu::find_misses(queue(), job, misses);
}

void CudaBackend::misses_backward(const Masking& job, TensorView slopes, TensorView error) {
  job.require_shapes(slopes);
  require_shape(error, job.output.rows, job.output.cols, "an output error");
  gpu::misses_backward(queue(), job, slopes, error);
}

void CudaBackend::resynthesise(const Resynthesis& job) {
  job.require_shapes();
  gpu::resynthesise(queue(), job);
}

void CudaBackend::spectrum_loss(const SpectrumLoss& loss) {
  loss.require_shapes();
  gpu::spectrum_loss(queue(), loss);
}

void CudaBackend::clip_norm(TensorView gradients, float limit) { gpu::clip_norm(queue(), gradients, limit); }

void CudaBackend::mix(const MixJob& job) {
  job.require_shapes();
  if (job.frame > kLongestMixedFrame) {
    throw Error("a GPU mixes in frames of up to {} samples; use --device cpu", kLongestMixedFrame);
  }
  gpu::mix(queue(), job);
}

void CudaBackend::code_frames(const FrameCodingJob& job) {
  require_shape(job.clean, job.noisy.rows, job.noisy.cols, "a batch of clean spectra");
  gpu::code_frames(queue(), job);
}

}  // namespace quell::gpu
