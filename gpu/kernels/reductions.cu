#include <algorithm>
#include <bit>

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/row_loops.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;

/// A block takes a segment at a time, `across` columns at a time, so that narrow data still uses every thread.
__global__ void segment_means_kernel(const float* values, int cols, int across, const Segment* segments, int64_t count,
                                     float* means) {
  await_earlier_kernels();
  const int down = kThreads / across;
  for (int64_t index = blockIdx.x; index < count; index += gridDim.x) {
    const Segment segment = segments[index];
    for (int first_col = 0; first_col < cols; first_col += across) {
      const int col = first_col + threadIdx.x % across;
      double sum = 0;
      for (int64_t row = threadIdx.x / across; row < segment.count && col < cols; row += down) {
        sum += values[(segment.first + row) * cols + col];
      }
      sum = block_sum(sum, across);
      if (threadIdx.x < across && col < cols) {
        means[index * cols + col] = static_cast<float>(sum / fmax(static_cast<double>(segment.count), 1.0));
      }
    }
  }
}

/// A warp takes a row.
__global__ void squared_error_kernel(SquaredError loss) {
  constexpr int kWidth = 8;
  await_earlier_kernels();
  const int row = blockIdx.x * (kThreads / kWarp) + threadIdx.x / kWarp;
  if (row >= loss.output.rows) return;
  float sum = 0;
  for (int col = threadIdx.x % kWarp * kWidth; col < loss.output.cols; col += kWarp * kWidth) {
    const auto output = group_at<float, kWidth>(loss.output, row, col);
    const auto target = group_at<float, kWidth>(loss.target, row, col);
    Group<float, kWidth> error;
    for (int i = 0; i < kWidth; ++i) {
      sum += (output[i] - target[i]) * (output[i] - target[i]);
      error[i] = loss.derivative(output[i], target[i]);
    }
    store(loss.error, row, col, error);
  }
  sum = warp_sum(sum);
  if (threadIdx.x % kWarp == 0) loss.row_losses[row] = sum / static_cast<float>(loss.output.cols);
}

constexpr int kSumWidth = 8;
constexpr int kSumGroups = 2;

/// A block takes a strip of 16 columns from top to bottom: one sector of each bf16 row, and no second pass.
template <class T>
__global__ void column_sums_kernel(TensorView x, TensorView sums) {
  constexpr int kDown = kThreads / kSumGroups;
  constexpr int kInFlight = 16 / sizeof(T);
  await_earlier_kernels();
  const int col = (blockIdx.x * kSumGroups + threadIdx.x % kSumGroups) * kSumWidth;
  Group<float, kSumWidth> total{};
  for (int first = threadIdx.x / kSumGroups; first < x.rows; first += kInFlight * kDown) {
    Group<T, kSumWidth> groups[kInFlight] = {};
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * kDown < x.rows) groups[i] = group_at<T, kSumWidth>(x, first + i * kDown, col);
    }
    for (const auto& group : groups) {
      for (int i = 0; i < kSumWidth; ++i) total[i] += widened(group)[i];
    }
  }
  for (int i = 0; i < kSumWidth; ++i) total[i] = block_sum(total[i], kSumGroups);
  if (threadIdx.x < kSumGroups) store(sums, 0, col, total);
}

__global__ void add_mean_kernel(const float* values, int64_t count, double* total) {
  await_earlier_kernels();
  double sum = 0;
  for (int64_t i = threadIdx.x; i < count; i += kThreads) sum += values[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *total += sum / static_cast<double>(count);
}

}  // namespace

void segment_means(const Queue& queue, const float* values, int cols, const Segment* segments, int64_t count,
                   float* means) {
  const int across = std::min(static_cast<int>(std::bit_ceil<unsigned>(cols)), kWarp);
  const auto blocks = static_cast<unsigned>(std::clamp<int64_t>(count, 1, 16 * queue.card.multiprocessors));
  launch(queue, segment_means_kernel, {blocks, kThreads}, values, cols, across, segments, count, means);
}

void squared_error(const Queue& queue, const SquaredError& loss) {
  launch(queue, squared_error_kernel, {divide_up<unsigned>(loss.output.rows, kThreads / kWarp), kThreads}, loss);
}

void column_sums(const Queue& queue, TensorView x, TensorView sums) {
  // Strips are too few to fill the card if there are far more rows than columns.
  if (x.rows > 16384 && x.cols <= 4096) {
    sum_terms(queue, x.rows, [=] __device__(int row, int, int col) { return load_or_zero(x, row, col); }, sums);
    return;
  }
  launch(queue, x.precision == Precision::fp32 ? column_sums_kernel<float> : column_sums_kernel<Bf16>,
         {divide_up<unsigned>(x.cols, kSumGroups * kSumWidth), kThreads}, x, sums);
}

void add_mean(const Queue& queue, const float* values, int64_t count, double* total) {
  launch(queue, add_mean_kernel, {1, kThreads}, values, count, total);
}

}  // namespace quell::gpu
