#include "nnet/cpu/cpu_backend.h"

#include <Eigen/Core>
#include <cstdlib>

#include "base/error.h"
#include "base/flush_denormals.h"
#include "nnet/cpu/eigen_views.h"
#include "nnet/cpu/instruction_set.h"
#include "nnet/ops/operations.h"

namespace quell {

void drop_from_row(const Dropout& dropout, const TensorView& tensor, int row) {
  if (!dropout.is_on()) return;
  for (int col = 0; col < tensor.cols; col += Dropout::kGroup) {
    dropout.apply(philox(dropout.counter(*dropout.step, row, col), dropout.seed), tensor.floats(row) + col);
  }
}

CpuBackend::CpuBackend(int threads) : pool_(threads) {
  [[maybe_unused]] static const std::string chosen_once = choose_instruction_set();
  Eigen::initParallel();  // Else its first product takes a lock, perhaps on an audio thread.
}

DeviceMemory CpuBackend::allocate(size_t bytes) {
  // calloc leaves a large block untouched until it is used, which aligned allocation followed by a fill would not.
  constexpr size_t kCacheLine = 64;
  size_t space = bytes + 2 * kCacheLine;  // A vector may start at the last columns of a tensor that has no padding.
  void* const block = std::calloc(space, 1);
  if (block == nullptr) throw OutOfMemory("out of memory: {} MiB more were needed", bytes >> 20);
  void* start = block;
  return {std::align(kCacheLine, bytes, start, space), [block](void*) { std::free(block); }};
}

void CpuBackend::copy_in(const void* host, void* to, size_t bytes) {
  std::copy_n(static_cast<const char*>(host), bytes, static_cast<char*>(to));
}

void CpuBackend::copy_out(const void* from, void* host, size_t bytes) { copy_in(from, host, bytes); }

void CpuBackend::clear(void* memory, size_t bytes) { std::fill_n(static_cast<char*>(memory), bytes, 0); }

// A thread's frames stay in its cache, and a live stream's memory small.
int CpuBackend::frames_at_once() const { return 8 * pool_.threads(); }

void CpuBackend::convert(TensorView from, TensorView to) {
  require_shape(to, from.rows, from.cols, "a converted tensor");
  if (from.precision != Precision::fp32 || to.precision != Precision::fp32)
    throw Error("the CPU computes only in fp32");
  for_each_row(to, [&](int row) { std::copy_n(from.floats(row), from.cols, to.floats(row)); });
}

void CpuBackend::gather_windows(const WindowSource& source, const Dropout& dropout, TensorView batch) {
  require_shape(batch, batch.rows, source.layout.width(), "a batch of windows");
  const Window* windows = source.current_batch(batch.rows);
  const int bins = source.layout.bins;
  for_each_row(batch, [&](int row) {
    for (int part = 0; part * bins < batch.cols; ++part) {
      std::copy_n(source.part(windows[row], part), bins, batch.floats(row) + part * bins);
    }
    drop_from_row(dropout, batch, row);
  });
}

void CpuBackend::segment_means(const float* values, int cols, std::span<const Segment> segments, float* means) {
  pool_.for_each(std::ssize(segments), [&](int64_t index) {
    const auto [first, count] = segments[index];
    // Eigen is column-major, so each of our rows is one of its columns.
    const auto sums = Eigen::MatrixXf::Map(values + first * cols, cols, count).cast<double>().rowwise().sum();
    Eigen::VectorXf::Map(means + index * cols, cols) = (sums / std::max<double>(count, 1)).cast<float>();
  });
}

void CpuBackend::multiply_nt(TensorView a, TensorView b, TensorView c) {
  product_depth(Transposed::nt, a, b, c);
  // A tile's rows of a stay in the second-level cache while the weights stream past.
  for_each_tile(c, 24, 256, [&](cpu::Tile tile) { cpu::multiply_nt_tile(a, b, c, tile); });
}

void CpuBackend::activate(TensorView x, TensorView bias, Activation activation, const Dropout& dropout) {
  require_shape(bias, 1, x.cols, "a bias");
  for_each_row(x, [&](int row) {
    cpu::activate_row(x.floats(row), bias.floats(), x.cols, activation);
    drop_from_row(dropout, x, row);
  });
}

void CpuBackend::forward(const Operation& operation, const OpCall& call) {
  operation.visit([&](const auto& kind) { kind.forward(*this, call); });
}

void CpuBackend::for_each_index(int count, FunctionRef<void(int)> task) {
  pool_.for_each(count, [&](int64_t index) {
    [[maybe_unused]] const FlushDenormals flush;
    task(static_cast<int>(index));
  });
}

void CpuBackend::for_each_tile(const TensorView& tensor, int tile_rows, int tile_cols,
                               FunctionRef<void(cpu::Tile)> task) {
  const int down = divide_up(tensor.rows, tile_rows);
  for_each_index(down * divide_up(tensor.cols, tile_cols), [&](int index) {
    const int row = index % down * tile_rows;
    const int col = index / down * tile_cols;
    task({row, std::min(tile_rows, tensor.rows - row), col, std::min(tile_cols, tensor.cols - col)});
  });
}

void CpuBackend::for_each_rows(const TensorView& tensor, FunctionRef<void(cpu::Rows)> task, int multiple) {
  // Enough work to be worth waking a thread.
  constexpr int kValuesPerTask = 1 << 15;
  for_each_tile(tensor, round_up(divide_up(kValuesPerTask, tensor.stride), multiple), tensor.cols,
                [&](cpu::Tile tile) { task({tile.row, tile.rows}); });
}

void CpuBackend::for_each_row(const TensorView& tensor, FunctionRef<void(int)> task) {
  for_each_rows(tensor, [&](cpu::Rows rows) {
    for (int row = rows.first; row < rows.end(); ++row) task(row);
  });
}

void CpuBackend::for_each_frame(const TensorView& tensor, int bands, FunctionRef<void(cpu::Rows)> task) {
  const auto each_frame = [&](cpu::Rows rows) {
    for (int row = rows.first; row < rows.end(); row += bands) task({row, bands});
  };
  for_each_rows(tensor, each_frame, bands);
}

void CpuBackend::sum_in_parts(int rows, const TensorView& sums, FunctionRef<void(cpu::Rows, const TensorView&)> add,
                              int multiple) {
  constexpr int kLeastRows = 1024;
  constexpr int kMostParts = 64;
  const int length = round_up(std::max(kLeastRows, divide_up(rows, kMostParts)), multiple);
  const int parts = divide_up(rows, length);
  const DeviceMemory memory = allocate(sizeof(float) * parts * sums.rows * sums.stride);
  const auto part = [&](int index) {
    return TensorView{memory.get(), Precision::fp32, 0, sums.cols, sums.stride}
        .rows_from(index * sums.rows)
        .first_rows(sums.rows);
  };
  for_each_index(parts,
                 [&](int index) { add({index * length, std::min(length, rows - index * length)}, part(index)); });
  cpu::all_of(sums) = cpu::all_of(part(0));
  for (int index = 1; index < parts; ++index) cpu::all_of(sums) += cpu::all_of(part(index));
}

void CpuBackend::sum_rows(const TensorView& x, const TensorView& sums) {
  require_shape(sums, 1, x.cols, "a row of column sums");
  sum_in_parts(x.rows, sums, [&](cpu::Rows rows, const TensorView& part) {
    for (int row = rows.first; row < rows.end(); ++row) cpu::row_of(part, 0) += cpu::row_of(x, row);
  });
}

void CpuBackend::reserve_workspace(size_t floats) {
  if (floats <= workspace_floats_) return;
  workspace_ = allocate(floats * sizeof(float));
  workspace_floats_ = floats;
}

}  // namespace quell
