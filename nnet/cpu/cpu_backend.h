#pragma once

#include "base/error.h"
#include "base/thread_pool.h"
#include "nnet/backend.h"
#include "nnet/cpu/forward_kernels.h"

namespace quell {

/// What `CpuBackend::allocate` throws.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The forward operations on the CPU, in fp32. Each is finished when it returns. No sum is cut into tasks by the
/// number of threads, so that never changes a result.
class CpuBackend : public virtual Backend {
 public:
  explicit CpuBackend(int threads);

  DeviceMemory allocate(size_t bytes) override;
  void copy_in(const void* host, void* to, size_t bytes) override;
  void copy_out(const void* from, void* host, size_t bytes) override;
  void clear(void* memory, size_t bytes) override;
  void wait() override {}
  int frames_at_once() const override;

  void convert(TensorView from, TensorView to) override;
  void gather_windows(const WindowSource& source, const Dropout& dropout, TensorView batch) override;
  void segment_means(const float* values, int cols, std::span<const Segment> segments, float* means) override;
  void multiply_nt(TensorView a, TensorView b, TensorView c) override;
  void activate(TensorView x, TensorView bias, Activation activation, const Dropout& dropout) override;

  void frame_powers(TensorView spectra, float* powers) override;
  void band_features(const BandFeatures& job) override;
  void add_rows(TensorView addend, TensorView y) override;
  void rms_norm(TensorView x, TensorView gain, TensorView y) override;
  void apply_taps(TensorView hidden, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                  TensorView result) override;
  void gate(TensorView hidden, TensorView mix, TensorView gated) override;

  DeviceMemory pack(TensorView weights) override;
  void dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) override;
  void time_half(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                 const HalfScratch& scratch, TensorView y) override;
  void band_half(TensorView x, const BandHalf& half, const HalfScratch& scratch, TensorView y) override;

 protected:
  /// Spreads the calls with 0 to `count` - 1 over the threads.
  void for_each_index(int count, FunctionRef<void(int)> task);
  /// Spreads the tiles of a tensor over the threads.
  void for_each_tile(const TensorView& tensor, int tile_rows, int tile_cols, FunctionRef<void(cpu::Tile)> task);
  /// The same for element-wise work, which is called with each row's index.
  void for_each_row(const TensorView& tensor, FunctionRef<void(int)> task);
  /// The same with the index of each frame of a tensor of bands.
  void for_each_frame(const TensorView& tensor, FunctionRef<void(int)> task);

 private:
  int threads_for(int frames) const;

  ThreadPool pool_;
};

}  // namespace quell
