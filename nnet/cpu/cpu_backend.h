#pragma once

#include "base/error.h"
#include "base/thread_pool.h"
#include "nnet/backend.h"
#include "nnet/cpu/forward_kernels.h"
#include "nnet/cpu/rows.h"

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
  DeviceMemory pack(TensorView weights, Packing packing) override;

  void convert(TensorView from, TensorView to) override;
  void gather_windows(const WindowSource& source, const Dropout& dropout, TensorView batch) override;
  void segment_means(const float* values, int cols, std::span<const Segment> segments, float* means) override;
  void multiply_nt(TensorView a, TensorView b, TensorView c) override;
  void activate(TensorView x, TensorView bias, Activation activation, const Dropout& dropout) override;
  void dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) override;
  void band_features(const BandFeatures& job) override;
  void forward(const Operation& operation, const OpCall& call) override;
  Fusion fuse(const FusionRequest& request) override;

  // The loops that operations are written with. Each spreads its calls over the threads.

  int threads() const { return pool_.threads(); }
  void for_each_index(int count, FunctionRef<void(int)> task);
  void for_each_tile(const TensorView& tensor, int tile_rows, int tile_cols, FunctionRef<void(cpu::Tile)> task);
  /// In runs that are a `multiple` long, unless the tensor ends.
  void for_each_rows(const TensorView& tensor, FunctionRef<void(cpu::Rows)> task, int multiple = 1);
  void for_each_row(const TensorView& tensor, FunctionRef<void(int)> task);
  /// With the rows of each frame's bands.
  void for_each_frame(const TensorView& tensor, int bands, FunctionRef<void(cpu::Rows)> task);
  /// A sum over `rows` rows. Each call adds the terms of a `multiple` of them to a part, which has the shape of `sums`.
  void sum_in_parts(int rows, const TensorView& sums, FunctionRef<void(cpu::Rows, const TensorView& part)> add,
                    int multiple = 1);
  /// `sums` is one row.
  void sum_rows(const TensorView& x, const TensorView& sums);

  /// Memory that fused layers share, so that it stays in the cache. It moves when more is reserved.
  void reserve_workspace(size_t floats);
  float* workspace() const { return static_cast<float*>(workspace_.get()); }

 private:
  ThreadPool pool_;
  DeviceMemory workspace_;
  size_t workspace_floats_ = 0;
};

/// Applies dropout to one row, if it is on.
void drop_from_row(const Dropout& dropout, const TensorView& tensor, int row);

}  // namespace quell
