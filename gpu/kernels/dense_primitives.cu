#include <cuda_runtime.h>
#include <curand_philox4x32_x.h>

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;

/// All lanes of a warp call it with the same values, and all get the result.
__device__ float log_sum_of_exponentials(const float* values, int count, int lane) {
  float largest = values[0];
  for (int i = lane; i < count; i += kWarp) largest = fmaxf(largest, values[i]);
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, distance));
  }
  float sum = 0;
  for (int i = lane; i < count; i += kWarp) sum += expf(values[i] - largest);
  return largest + logf(warp_sum(sum));
}

/// A warp takes a row. A part starts at any column, so values move one at a time.
__global__ void part_loss_kernel(PartLoss loss) {
  await_earlier_kernels();
  const int row = blockIdx.x * (kThreads / kWarp) + threadIdx.x / kWarp;
  const int lane = threadIdx.x % kWarp;
  if (row >= loss.output.rows) return;
  const OutputPart part = loss.part;
  const float log_sum = part.kind == OutputPart::Kind::classes
                            ? log_sum_of_exponentials(loss.output.floats(row) + part.first, part.count, lane)
                            : 0;
  float sum = 0;
  for (int col = part.first + lane; col < part.first + part.count; col += kWarp) {
    const PartLoss::Term term = loss.term(row, col, log_sum);
    sum += term.loss;
    if (loss.error.precision == Precision::fp32) {
      loss.error.floats(row)[col] = term.derivative;
    } else {
      static_cast<Bf16*>(loss.error.data)[int64_t{row} * loss.error.stride + col] = __float2bfloat16(term.derivative);
    }
  }
  sum = warp_sum(sum);
  if (lane == 0) loss.record(row, sum);
}

/// A block takes a row.
__global__ void sample_units_kernel(TensorView probabilities, UnitSampler sampler, TensorView states) {
  constexpr int kWidth = UnitSampler::kGroup;
  await_earlier_kernels();
  const int row = blockIdx.x;
  const uint2 key{static_cast<uint32_t>(sampler.seed), static_cast<uint32_t>(sampler.seed >> 32)};
  for (int col = threadIdx.x * kWidth; col < states.cols; col += kThreads * kWidth) {
    const RandomBlock counter = sampler.counter(row, col);
    const uint4 bits = curand_Philox4x32_10({counter.x, counter.y, counter.z, counter.w}, key);
    auto group = load<kWidth>(probabilities, row, col);
    UnitSampler::sample({bits.x, bits.y, bits.z, bits.w}, group.values, group.values);
    store(states, row, col, group);
  }
}

/// A block takes a row.
__global__ void add_scaled_kernel(TensorView from, float factor, TensorView to, float kept) {
  constexpr int kWidth = 8;
  await_earlier_kernels();
  const int row = blockIdx.x;
  for (int col = threadIdx.x * kWidth; col < to.cols; col += kThreads * kWidth) {
    auto group = load<kWidth>(from, row, col);
    for (float& value : group.values) value *= factor;
    if (kept != 0) {
      const auto old = load<kWidth>(to, row, col);
      for (int i = 0; i < kWidth; ++i) group[i] += kept * old[i];
    }
    store(to, row, col, group);
  }
}

}  // namespace

void part_loss(const Queue& queue, const PartLoss& loss) {
  launch(queue, part_loss_kernel, {divide_up<unsigned>(loss.output.rows, kThreads / kWarp), kThreads}, loss);
}

void sample_units(const Queue& queue, TensorView probabilities, const UnitSampler& sampler, TensorView states) {
  launch(queue, sample_units_kernel, {static_cast<unsigned>(states.rows), kThreads}, probabilities, sampler, states);
}

void add_scaled(const Queue& queue, TensorView from, float factor, TensorView to, float kept) {
  launch(queue, add_scaled_kernel, {static_cast<unsigned>(to.rows), kThreads}, from, factor, to, kept);
}

}  // namespace quell::gpu
