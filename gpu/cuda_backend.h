#pragma once

#include "gpu/blas.h"
#include "gpu/lanes.h"
#include "gpu/nccl_exchange.h"
#include "gpu/staging.h"
#include "nnet/train/training_backend.h"

namespace quell::gpu {

/// What one thread needs to drive a card: streams with their workspaces, a cuBLAS handle and pinned buffers.
/// It checks shapes and chooses kernels; the kernels themselves are in kernels/ and hopper/.
class CudaBackend final : public TrainingBackend {
 public:
  CudaBackend(const Card& card, int side_lanes) : lanes_(card, side_lanes) {}
  ~CudaBackend() override;

  DeviceMemory allocate(size_t bytes) override;
  void copy_in(const void* host, void* to, size_t bytes) override;
  void copy_out(const void* from, void* host, size_t bytes) override;
  void clear(void* memory, size_t bytes) override;
  void wait() override;

  std::function<void()> record(std::function<void()> work) override { return lanes_.record(work); }
  void aside(const std::function<void()>& work) override { lanes_.aside(work); }
  void join() override { lanes_.join(); }
  std::unique_ptr<GradientExchange> link_devices(const Ranks& ranks) override { return open_nccl(lanes_, ranks); }

  void convert(TensorView from, TensorView to) override;
  void gather_windows(const WindowSource& source, const Dropout& dropout, TensorView batch) override;
  void segment_means(const float* values, int cols, std::span<const Segment> segments, float* means) override;
  void multiply_nt(TensorView a, TensorView b, TensorView c) override;
  void multiply_nn(TensorView a, TensorView b, TensorView c) override;
  void multiply_tn(TensorView a, TensorView b, TensorView c) override;
  void activate(TensorView x, TensorView bias, Activation activation, const Dropout& dropout) override;
  void squared_error(const SquaredError& loss) override;
  void part_loss(const PartLoss& loss) override;
  void sample_units(TensorView probabilities, const UnitSampler& sampler, TensorView states) override;
  void add_scaled(TensorView from, float factor, TensorView to, float kept) override;
  void activate_backward(TensorView error, const SavedOutput& output) override;
  void column_sums(TensorView x, TensorView sums) override;
  void add_mean(std::span<const float> values, double* total) override;
  void advance(const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step) override;
  void update(const UpdateTarget& target, TensorView gradient, const UpdateRule& rule) override;
  void clip_norm(TensorView gradients, float limit) override;
  void mix(const MixJob& job) override;
  void code_frames(const FrameCodingJob& job) override;

  void frame_powers(TensorView spectra, float* powers) override;
  void band_features(const BandFeatures& job) override;
  void add_rows(TensorView addend, TensorView y) override;
  void rms_norm(TensorView x, TensorView gain, TensorView y) override;
  void apply_taps(TensorView hidden, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                  TensorView result) override;
  void gate(TensorView hidden, TensorView mix, TensorView gated) override;
  void band_sums(TensorView x, TensorView sums) override;
  void rms_norm_backward(const HalfErrors& errors, TensorView gain, TensorView gain_gradient) override;
  void taps_backward(const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                     TensorView taps_gradient) override;
  void gate_backward(const HalfErrors& errors, TensorView mix, TensorView mix_gradient) override;
  void find_misses(const Masking& job, TensorView misses) override;
  void misses_backward(const Masking& job, TensorView slopes, TensorView error) override;
  void resynthesise(const Resynthesis& job) override;
  void spectrum_loss(const SpectrumLoss& loss) override;

  void dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) override;
  TensorView dense_backward(TensorView error, TensorView weights, const SavedOutput& below, TensorView error_below,
                            TensorView strip_sums) override;
  void update_by_product(const UpdateTarget& target, TensorView error, TensorView input, TensorView scratch,
                         const UpdateRule& rule) override;
  void orthogonalise(std::span<const OrthogonalStep> steps, float momentum) override;
  void time_half(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                 const HalfScratch& scratch, TensorView y) override;
  void band_half(TensorView x, const BandHalf& half, const HalfScratch& scratch, TensorView y) override;
  void time_half_backward(const HalfErrors& errors, const TimeHalf& half, ClipShape shape, const HalfScratch& scratch,
                          const TimeHalf& gradients) override;
  void band_half_backward(const HalfErrors& errors, const BandHalf& half, const HalfScratch& scratch,
                          const BandHalf& gradients) override;

 private:
  Queue queue() const { return lanes_.current(); }

  Lanes lanes_;  // First, since it makes the card current for the others.
  Blas blas_;
  Staging staging_;
};

}  // namespace quell::gpu
