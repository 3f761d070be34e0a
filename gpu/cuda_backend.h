#pragma once

#include "gpu/blas.h"
#include "gpu/fused_layers.h"
#include "gpu/nccl_exchange.h"
#include "gpu/staging.h"
#include "gpu/streams.h"
#include "nnet/ops/linear.h"
#include "trainer/training_backend.h"

namespace quell::gpu {

/// What one thread needs to drive a card: streams with their workspaces, a cuBLAS handle and pinned buffers.
/// It checks shapes and chooses kernels; the kernels themselves are in kernels/, ops/ and fused/.
class CudaBackend final : public TrainingBackend {
 public:
  CudaBackend(const Card& card, int side_streams) : streams_(card, side_streams) {}
  ~CudaBackend() override;

  DeviceMemory allocate(size_t bytes) override;
  void copy_in(const void* host, void* to, size_t bytes) override;
  void copy_out(const void* from, void* host, size_t bytes) override;
  void clear(void* memory, size_t bytes) override;
  void wait() override;

  std::function<void()> record(std::function<void()> work) override { return streams_.record(work); }
  void aside(const std::function<void()>& work) override { streams_.aside(work); }
  void join() override { streams_.join(); }
  void in_background(const std::function<void()>& work) override { streams_.in_background(work); }
  void await_background() override { streams_.await_background(); }
  std::unique_ptr<GradientExchange> link_devices(const Ranks& ranks) override { return open_nccl(streams_, ranks); }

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
  void band_features(const BandFeatures& job) override;
  void analyse(const StftJob& job) override;
  void synthesise(const StftJob& job) override;
  void run(const TeamJob& job) override;

  void forward(const Operation& operation, const OpCall& call) override;
  void backward(const Operation& operation, const OpCall& call, const OpGradients& gradients) override;

  Fusion fuse(const FusionRequest& request) override;
  void dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) override;
  TensorView dense_backward(TensorView error, TensorView weights, const SavedOutput& below, TensorView error_below,
                            TensorView strip_sums) override;
  void update_by_product(const UpdateTarget& target, TensorView error, TensorView input, TensorView scratch,
                         const UpdateRule& rule) override;
  void orthogonalise(std::span<const OrthogonalStep> steps, float momentum) override;

 private:
  Queue queue() const { return streams_.current(); }
  void run_product(const Linear& linear, const OpCall& call);

  Streams streams_;  // First, since it makes the card current for the others.
  Blas blas_;
  Staging staging_;
  LayerFuser fuser_{*this, streams_};
};

}  // namespace quell::gpu
