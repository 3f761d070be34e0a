#include "trainer/cpu/cpu_training_backend.h"

#include <cblas.h>

#include <vector>

#include "nnet/cpu/eigen_views.h"
#include "nnet/ops/operations.h"
#include "trainer/cpu/backward_kernels.h"

namespace quell {
namespace {

// OpenBLAS packs both operands anew for each tile, which costs less the larger the tile; but a narrow layer should
// still make work for two threads.
int tile_side(int length) { return length >= 2048 ? 512 : round_up(divide_up(length, divide_up(length, 384)), 16); }

void multiply_tile(Transposed transposed, const TensorView& a, const TensorView& b, int depth, cpu::Tile tile,
                   float* result, int result_stride) {
  const bool a_transposed = transposed == Transposed::tn;
  const bool b_transposed = transposed == Transposed::nt;
  cblas_sgemm(CblasRowMajor, a_transposed ? CblasTrans : CblasNoTrans, b_transposed ? CblasTrans : CblasNoTrans,
              tile.rows, tile.cols, depth, 1, a_transposed ? a.floats() + tile.row : a.floats(tile.row), a.stride,
              b_transposed ? b.floats(tile.col) : b.floats() + tile.col, b.stride, 0, result, result_stride);
}

using cpu::row_of;

}  // namespace

// OpenBLAS's own threads would fight ours for the cores, and split sums differently at each thread count.
CpuTrainingBackend::CpuTrainingBackend(int threads) : CpuBackend(threads) { openblas_set_num_threads(1); }

void CpuTrainingBackend::multiply(Transposed transposed, const TensorView& a, const TensorView& b,
                                  const TensorView& c) {
  const int depth = product_depth(transposed, a, b, c);
  for_each_tile(c, tile_side(c.rows), tile_side(c.cols), [&](cpu::Tile tile) {
    multiply_tile(transposed, a, b, depth, tile, c.floats(tile.row) + tile.col, c.stride);
  });
}

// A small gradient of many rows is one tile, so there the threads share out the sum instead.
void CpuTrainingBackend::multiply_tn(TensorView a, TensorView b, TensorView c) {
  const int depth = product_depth(Transposed::tn, a, b, c);
  if (tile_side(c.rows) < c.rows || tile_side(c.cols) < c.cols) return multiply(Transposed::tn, a, b, c);
  sum_in_parts(depth, c, [&](cpu::Rows rows, const TensorView& part) {
    multiply_tile(Transposed::tn, a.rows_from(rows.first), b.rows_from(rows.first), rows.count, {0, c.rows, 0, c.cols},
                  part.floats(), part.stride);
  });
}

void CpuTrainingBackend::squared_error(const SquaredError& loss) {
  loss.require_shapes();
  for_each_row(loss.output, [&](int row) {
    const auto output = row_of(loss.output, row);
    const auto target = row_of(loss.target, row);
    loss.row_losses[row] = (output - target).square().mean();
    row_of(loss.error, row) =
        output.binaryExpr(target, [loss](float estimate, float wanted) { return loss.derivative(estimate, wanted); });
  });
}

void CpuTrainingBackend::activate_backward(TensorView error, const SavedOutput& output) {
  require_shape(output.values, error.rows, error.cols, "a saved output");
  for_each_row(error, [&](int row) {
    cpu::activate_backward_row(error.floats(row), output.values.floats(row), error.cols, output.activation,
                               output.dropout);
  });
}

void CpuTrainingBackend::backward(const Operation& operation, const OpCall& call, const OpGradients& gradients) {
  operation.visit([&](const auto& kind) {
    if constexpr (kHasBackwardKernel<decltype(kind)>) kind.backward(*this, call, gradients);
  });
}

void CpuTrainingBackend::add_mean(std::span<const float> values, double* total) {
  *total += Eigen::ArrayXf::Map(values.data(), std::ssize(values)).cast<double>().mean();
}

void CpuTrainingBackend::advance(const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step) {
  *rates = rule.rates_at(schedule, (*step)++);
}

void CpuTrainingBackend::update(const UpdateTarget& target, TensorView gradient, const UpdateRule& rule) {
  require_shape(gradient, target.weights.rows, target.weights.cols, "a gradient");
  for_each_row(gradient, [&](int row) { cpu::update_row(target, row, 0, gradient.cols, gradient.floats(row), rule); });
}

void CpuTrainingBackend::clip_norm(TensorView gradients, float limit) {
  auto values = cpu::all_of(gradients);
  values *= clip_factor(static_cast<float>(values.cast<double>().matrix().norm()), limit);
}

// Each tile of the gradient is used while it is in the cache, and never goes to memory.
void CpuTrainingBackend::update_by_product(const UpdateTarget& target, TensorView error, TensorView input,
                                           TensorView /*scratch*/, const UpdateRule& rule) {
  const TensorView& weights = target.weights;
  const int depth = product_depth(Transposed::tn, error, input, weights);
  for_each_tile(weights, tile_side(weights.rows), tile_side(weights.cols), [&](cpu::Tile tile) {
    // Rows a power of two apart would compete for the same cache sets.
    const int stride = tile.cols + 16;
    thread_local std::vector<float> gradient;
    gradient.resize(std::max<size_t>(gradient.size(), tile.rows * stride));
    multiply_tile(Transposed::tn, error, input, depth, tile, gradient.data(), stride);
    for (int row = 0; row < tile.rows; ++row) {
      cpu::update_row(target, tile.row + row, tile.col, tile.cols, &gradient[row * stride], rule);
    }
  });
}

}  // namespace quell
