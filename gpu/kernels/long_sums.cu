// Sums that are too long for one block: many blocks leave their parts in the workspace, and a second kernel adds those.

#include <algorithm>

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"

namespace quell::gpu {
namespace {

constexpr int kAddThreads = 1024;
constexpr int kClipThreads = 256;

/// A block takes 32 columns of one row.
__global__ void add_parts_kernel(const float* workspace, int parts, TensorView sums) {
  await_earlier_kernels();
  const int row = blockIdx.y;
  const int col = blockIdx.x * kWarp + threadIdx.x % kWarp;
  float total = 0;
  if (col < sums.cols) {
#pragma unroll 8
    for (int part = threadIdx.x / kWarp; part < parts; part += kAddThreads / kWarp) {
      total += workspace[(part * sums.rows + row) * sums.stride + col];
    }
  }
  total = block_sum(total, kWarp);
  if (threadIdx.x < kWarp && col < sums.cols) sums.floats(row)[col] = total;
}

__global__ void squares_kernel(const float4* values, int64_t count, float* parts) {
  await_earlier_kernels();
  float total = 0;
  for (int64_t i = blockIdx.x * kClipThreads + threadIdx.x; i < count; i += gridDim.x * kClipThreads) {
    const float4 group = values[i];
    total += group.x * group.x + group.y * group.y + group.z * group.z + group.w * group.w;
  }
  total = block_sum(total);
  if (threadIdx.x == 0) parts[blockIdx.x] = total;
}

/// Every block adds the parts for itself, which spares a kernel.
__global__ void clip_kernel(float4* values, int64_t count, const float* parts, float limit) {
  await_earlier_kernels();
  float total = 0;
  for (unsigned part = threadIdx.x; part < gridDim.x; part += kClipThreads) total += parts[part];
  const float factor = clip_factor(sqrtf(block_sum(total)), limit);
  if (factor == 1) return;
  for (int64_t i = blockIdx.x * kClipThreads + threadIdx.x; i < count; i += gridDim.x * kClipThreads) {
    const float4 group = values[i];
    values[i] = {factor * group.x, factor * group.y, factor * group.z, factor * group.w};
  }
}

}  // namespace

int parts_for(const Queue& queue, int pieces, TensorView sums) {
  const auto room = static_cast<int>(queue.workspace_bytes / (sizeof(float) * sums.rows * sums.stride));
  return std::min({pieces, std::max(room, 1), 8 * queue.card.multiprocessors});
}

void add_parts(const Queue& queue, int parts, TensorView sums) {
  launch(queue, add_parts_kernel, {dim3(divide_up(sums.cols, kWarp), sums.rows), kAddThreads},
         static_cast<const float*>(queue.workspace), parts, sums);
}

void clip_norm(const Queue& queue, TensorView gradients, float limit) {
  const int64_t count = int64_t{gradients.rows} * gradients.stride / 4;
  const dim3 blocks(std::min<int64_t>(divide_up(count, kClipThreads), 8 * queue.card.multiprocessors));
  auto* const values = static_cast<float4*>(gradients.data);
  auto* const parts = static_cast<float*>(queue.workspace);
  launch(queue, squares_kernel, {blocks, kClipThreads}, values, count, parts);
  launch(queue, clip_kernel, {blocks, kClipThreads}, values, count, parts, limit);
}

}  // namespace quell::gpu
