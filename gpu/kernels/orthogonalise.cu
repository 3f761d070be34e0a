// Muon's iteration for many small matrices in one launch. A block takes each, and works in its cache.

#include <cuda/std/utility>

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 512;
constexpr int kTile = 4;
constexpr int kMostValues = 128 * 128;
constexpr int kScratchValues = 4 * kMostValues;
constexpr int kMostMatrices = 32;

struct Matrices {
  struct Entry {
    TensorView gradient, momentum;
    float final_scale;
  };
  Entry entries[kMostMatrices];
};

using Four = Group<float, kTile>;

__device__ Four& four_at(float* values, int index) { return *reinterpret_cast<Four*>(values + index); }

/// out = factor * left * right + kept * addend. All but `left` are unpadded rows of `cols` values.
template <bool IsLeftTransposed>
__device__ void multiply(float* left, float* right, int rows, int cols, int depth, float factor, float kept,
                         float* addend, float* out) {
  const int across = cols / kTile;
  for (int tile = threadIdx.x; tile < rows / kTile * across; tile += kThreads) {
    const int row = tile / across * kTile;
    const int col = tile % across * kTile;
    Four sums[kTile] = {};
#pragma unroll 2
    for (int first = 0; first < depth; first += kTile) {
      Four lefts[kTile], rights[kTile];
      for (int i = 0; i < kTile; ++i) {
        lefts[i] = four_at(left, IsLeftTransposed ? (first + i) * rows + row : (row + i) * depth + first);
        rights[i] = four_at(right, (first + i) * cols + col);
      }
      for (int k = 0; k < kTile; ++k) {
        for (int i = 0; i < kTile; ++i) {
          for (int j = 0; j < kTile; ++j) sums[i][j] += (IsLeftTransposed ? lefts[k][i] : lefts[i][k]) * rights[k][j];
        }
      }
    }
    for (int i = 0; i < kTile; ++i) {
      const Four old = four_at(addend, (row + i) * cols + col);
      for (int j = 0; j < kTile; ++j) sums[i][j] = factor * sums[i][j] + kept * old[j];
      four_at(out, (row + i) * cols + col) = sums[i];
    }
  }
  __syncthreads();
}

__global__ __launch_bounds__(kThreads) void orthogonalise_kernel(const __grid_constant__ Matrices matrices,
                                                                 float momentum, float* scratch) {
  await_earlier_kernels();
  const Matrices::Entry& step = matrices.entries[blockIdx.x];
  const int rows = max(step.gradient.rows, step.gradient.cols);
  const int cols = min(step.gradient.rows, step.gradient.cols);
  float* tall = scratch + blockIdx.x * kScratchValues;
  float* next = tall + rows * cols;
  float* const gram = next + rows * cols;
  float* const polynomial = gram + cols * cols;
  const auto for_each_value = [&](const auto& visit) {
    for (int index = threadIdx.x; index < rows * cols; index += kThreads) {
      const int row = index / step.gradient.cols;
      const int col = index % step.gradient.cols;
      visit(step.gradient.floats(row)[col], step.momentum.floats(row)[col],
            tall[step.gradient.rows == rows ? index : col * cols + row]);
    }
  };

  float squares = 0;
  for_each_value([&](float gradient, float& mean, float& direction) {
    mean = momentum * mean + gradient;
    direction = gradient + momentum * mean;
    squares += direction * direction;
  });
  const float norm = fmaxf(sqrtf(block_sum(squares)), OrthogonalStep::kLeastNorm);
  for_each_value([&](float, float, float& direction) { direction /= norm; });
  __syncthreads();

  for (int iteration = 0; iteration < OrthogonalStep::kIterations; ++iteration) {
    multiply<true>(tall, tall, cols, cols, rows, 1, 0, tall, gram);
    multiply<true>(gram, gram, cols, cols, cols, OrthogonalStep::kC, OrthogonalStep::kB, gram, polynomial);
    multiply<false>(tall, polynomial, rows, cols, cols, 1, OrthogonalStep::kA, tall, next);
    next = cuda::std::exchange(tall, next);
  }
  for_each_value([&](float& gradient, float, float direction) { gradient = step.final_scale * direction; });
}

}  // namespace

bool fits_one_block(const OrthogonalStep& step) {
  const TensorView& matrix = step.gradient;
  return matrix.rows % kTile == 0 && matrix.cols % kTile == 0 && int64_t{matrix.rows} * matrix.cols <= kMostValues;
}

void orthogonalise(const Queue& queue, std::span<const OrthogonalStep> steps, float momentum) {
  const size_t at_once = std::min<size_t>(kMostMatrices, queue.workspace_bytes / (kScratchValues * sizeof(float)));
  while (!steps.empty()) {
    Matrices matrices{};
    const size_t count = std::min(at_once, steps.size());
    for (size_t i = 0; i < count; ++i)
      matrices.entries[i] = {steps[i].gradient, steps[i].momentum, steps[i].final_scale()};
    launch(queue, orthogonalise_kernel, {dim3(count), kThreads}, matrices, momentum,
           static_cast<float*>(queue.workspace));
    steps = steps.subspan(count);
  }
}

}  // namespace quell::gpu
