// Muon's iteration for many small matrices together: each launch does one product for all of them, in fp32. The
// matrices are made tall and padded with zeros, in the workspace.
#include <algorithm>
#include <utility>

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/square_product.cuh"

namespace quell::gpu {

namespace {

constexpr int kSquare = SquareProduct::kSide;  // Of the result, for a block.
constexpr int kEndThreads = 1024;
constexpr int kMostMatrices = 64;
/// Beyond this, cuBLAS's tensor cores are worth a launch for each product.
constexpr int kMostValues = 768 * 256;

struct Entry {
  float* gradient;
  float* momentum;
  float* scratch;
  int given_rows, given_cols, stride;
  float final_scale;

  __host__ __device__ int rows() const { return round_up(given_rows > given_cols ? given_rows : given_cols, kSquare); }
  __host__ __device__ int cols() const { return round_up(given_rows > given_cols ? given_cols : given_rows, kSquare); }
  __host__ __device__ size_t scratch_size() const { return 2 * static_cast<size_t>(rows() + cols()) * cols(); }

  __device__ float* tall(int iteration) const { return scratch + iteration % 2 * rows() * cols(); }
  __device__ float* gram() const { return scratch + 2 * rows() * cols(); }
  __device__ float* polynomial() const { return gram() + cols() * cols(); }
  /// Where a value of the tall matrix is in the given one; negative in the padding.
  __device__ int place_of(int index) const {
    const bool is_tall = given_rows >= given_cols;
    const int row = is_tall ? index / cols() : index % cols();
    const int col = is_tall ? index % cols() : index / cols();
    return row < given_rows && col < given_cols ? row * stride + col : -1;
  }
};

struct Matrices {
  Entry entries[kMostMatrices];
};

/// Nesterov's direction, with a norm of 1. A block takes a matrix.
__global__ void start_kernel(const __grid_constant__ Matrices matrices, float momentum) {
  await_earlier_kernels();
  const Entry matrix = matrices.entries[blockIdx.x];
  float* __restrict__ const tall = matrix.tall(0);
  const int size = matrix.rows() * matrix.cols();
  float squares = 0;
#pragma unroll 4
  for (int index = threadIdx.x; index < size; index += kEndThreads) {
    float direction = 0;
    if (const int place = matrix.place_of(index); place >= 0) {
      const float gradient = __ldg(matrix.gradient + place);
      matrix.momentum[place] = momentum * matrix.momentum[place] + gradient;
      direction = gradient + momentum * matrix.momentum[place];
    }
    tall[index] = direction;
    squares += direction * direction;
  }
  const float norm = fmaxf(sqrtf(block_sum(squares)), OrthogonalStep::kLeastNorm);
#pragma unroll 4
  for (int index = threadIdx.x; index < size; index += kEndThreads) tall[index] /= norm;
}

enum class Product { gram, polynomial, next };

/// result = factor * left * right + kept * addend, where all have the tall matrix's columns.
template <Product Kind>
__global__ void product_kernel(const __grid_constant__ Matrices matrices, int iteration) {
  using enum SquareProduct::Terms;
  using Four = SquareProduct::Four;
  await_earlier_kernels();
  const Entry& matrix = matrices.entries[blockIdx.z];
  const int cols = matrix.cols();
  const int first_row = blockIdx.y * kSquare;
  const int first_col = blockIdx.x * kSquare;
  if (first_col >= cols || first_row >= (Kind == Product::next ? matrix.rows() : cols)) return;
  const float* tall = matrix.tall(iteration);
  const float* left = Kind == Product::polynomial ? matrix.gram() : tall;
  const float* right = Kind == Product::next ? matrix.polynomial() : left;
  const int depth = Kind == Product::gram ? matrix.rows() : cols;
  constexpr bool kTransposesLeft = Kind == Product::gram;

  const auto place = [&](int row, int col) { return (row + SquareProduct::row()) * cols + col + SquareProduct::col(); };
  const auto four_at = [&](const float* values, int row, int col) {
    return *reinterpret_cast<const Four*>(values + place(row, col));
  };
  const auto left_at = [&](int k) {
    return kTransposesLeft ? four_at(left, k, first_row) : four_at(left, first_row, k);
  };
  SquareProduct product;
  Four next[] = {left_at(0), four_at(right, 0, first_col)};
  for (int k = kSquare; k <= depth; k += kSquare) {
    const Four now[] = {next[0], next[1]};
    if (k < depth) next[0] = left_at(k), next[1] = four_at(right, k, first_col);
    product.add<kTransposesLeft ? down : across, down>(now[0], now[1]);
  }
  Four sum = product.total();
  if constexpr (Kind != Product::gram) {
    constexpr float kFactor = Kind == Product::next ? 1 : OrthogonalStep::kC;
    constexpr float kKept = Kind == Product::next ? OrthogonalStep::kA : OrthogonalStep::kB;
    const Four old = four_at(left, first_row, first_col);
    for (int i = 0; i < 4; ++i) sum[i] = kFactor * sum[i] + kKept * old[i];
  }
  float* const result = Kind == Product::gram   ? matrix.gram()
                        : Kind == Product::next ? matrix.tall(iteration + 1)
                                                : matrix.polynomial();
  *reinterpret_cast<Four*>(result + place(first_row, first_col)) = sum;
}

__global__ void finish_kernel(const __grid_constant__ Matrices matrices) {
  await_earlier_kernels();
  const Entry& matrix = matrices.entries[blockIdx.y];
  const int index = blockIdx.x * kEndThreads + threadIdx.x;
  if (const int place = matrix.place_of(index); place >= 0) {
    matrix.gradient[place] = matrix.final_scale * matrix.tall(OrthogonalStep::kIterations)[index];
  }
}

void orthogonalise_together(const Queue& queue, const Matrices& matrices, int count, float momentum) {
  int rows = 0;
  int cols = 0;
  for (const Entry& entry : std::span(matrices.entries, count)) {
    rows = std::max(rows, entry.rows());
    cols = std::max(cols, entry.cols());
  }
  const auto squares = [&](int down) {
    return LaunchShape{dim3(cols / kSquare, down / kSquare, count), SquareProduct::kThreads};
  };
  launch(queue, start_kernel, {dim3(count), kEndThreads}, matrices, momentum);
  for (int iteration = 0; iteration < OrthogonalStep::kIterations; ++iteration) {
    launch(queue, product_kernel<Product::gram>, squares(cols), matrices, iteration);
    launch(queue, product_kernel<Product::polynomial>, squares(cols), matrices, iteration);
    launch(queue, product_kernel<Product::next>, squares(rows), matrices, iteration);
  }
  launch(queue, finish_kernel, {dim3(rows * cols / kEndThreads, count), kEndThreads}, matrices);
}

}  // namespace

bool is_small(const OrthogonalStep& step) {
  return int64_t{round_up(step.gradient.rows, kSquare)} * round_up(step.gradient.cols, kSquare) <= kMostValues;
}

void orthogonalise(const Queue& queue, std::span<const OrthogonalStep> steps, float momentum) {
  Matrices matrices{};
  int count = 0;
  size_t used = 0;
  for (const OrthogonalStep& step : steps) {
    const TensorView& given = step.gradient;
    Entry entry{given.floats(), step.momentum.floats(), nullptr,           given.rows,
                given.cols,     given.stride,           step.final_scale()};
    if (count == kMostMatrices || (used + entry.scratch_size()) * sizeof(float) > queue.workspace_bytes) {
      orthogonalise_together(queue, matrices, std::exchange(count, 0), momentum);
      used = 0;
    }
    entry.scratch = static_cast<float*>(queue.workspace) + std::exchange(used, used + entry.scratch_size());
    matrices.entries[count++] = entry;
  }
  if (count > 0) orthogonalise_together(queue, matrices, count, momentum);
}

}  // namespace quell::gpu
