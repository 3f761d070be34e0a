#include <algorithm>

#include "gpu/kernels/epilogues.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/launch.cuh"

namespace quell::gpu {
namespace {

constexpr int kWidth = Dropout::kGroup;
constexpr int kRowsPerBlock = 4;

__device__ Group<float, kWidth> read_group(const WindowSource& source, const Window& window, int col, int cols) {
  int part = col / source.layout.bins;
  int bin = col % source.layout.bins;
  const float* frame = source.part(window, part);
  Group<float, kWidth> group;
#pragma unroll
  for (int i = 0; i < kWidth; ++i, ++bin) {
    if (bin == source.layout.bins) {
      frame = source.part(window, ++part);
      bin = 0;
    }
    group[i] = col + i < cols ? frame[bin] : 0.0F;
  }
  return group;
}

/// `gridDim.y` warps share a row.
__global__ void gather_kernel(WindowSource source, Dropout dropout, TensorView batch) {
  const int row = blockIdx.x * kRowsPerBlock + threadIdx.y;
  await_earlier_kernels();
  if (row >= batch.rows) return;
  const Window window = source.current_batch(batch.rows)[row];
  const int64_t step = dropout.is_on() ? *dropout.step : 0;
  for (int col = (blockIdx.y * kWarp + threadIdx.x) * kWidth; col < batch.cols; col += gridDim.y * kWarp * kWidth) {
    auto group = read_group(source, window, col, batch.cols);
    if (dropout.is_on()) drop(dropout, step, row, col, group);
    store(batch, row, col, group);
  }
}

}  // namespace

void gather_windows(const Queue& queue, const WindowSource& source, const Dropout& dropout, TensorView batch) {
  // Finding a window takes three trips to memory in a row, so no more warps start than can wait for them at once.
  constexpr int kResidentWarps = 64;
  const int warps_per_row =
      std::clamp(queue.card.multiprocessors * kResidentWarps / batch.rows, 1, divide_up(batch.cols, kWarp * kWidth));
  launch(queue, gather_kernel, {dim3(divide_up(batch.rows, kRowsPerBlock), warps_per_row), {kWarp, kRowsPerBlock}},
         source, dropout, batch);
}

}  // namespace quell::gpu
