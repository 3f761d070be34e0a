#include "tests/support/reference.h"

#include <limits>

#include "tests/support/signals.h"

namespace quell {

Reference reference_of(const Matrix& matrix) {
  using Floats = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Floats::Map(matrix.values().data(), matrix.rows(), matrix.cols()).cast<double>();
}

Reference reference_of(Backend& backend, TensorView tensor) { return reference_of(download(backend, tensor)); }

double relative_error(const Reference& found, const Reference& expected) {
  return (found - expected).matrix().norm() / expected.matrix().norm();
}

Reference product(const Reference& a, const Reference& b) { return a.matrix() * b.matrix(); }

Reference reference_activation(Activation activation, const Reference& x) {
  if (activation == Activation::sigmoid) return 1 / (1 + (-x).exp());
  if (activation == Activation::relu) return x.max(0);
  return x;
}

Tensor random_tensor(Backend& backend, int rows, int cols, Precision precision, uint64_t seed, double deviation) {
  return {backend, random_matrix(rows, cols, seed, deviation), precision};
}

Tensor poisoned_tensor(Backend& backend, int rows, int cols, Precision precision) {
  return {backend, Matrix(rows, cols, std::numeric_limits<float>::quiet_NaN()), precision};
}

testing::AssertionResult matches(Backend& backend, TensorView actual, const Reference& expected, double tolerance) {
  if (actual.rows != expected.rows() || actual.cols != expected.cols())
    return testing::AssertionFailure() << "wrong shape";
  TensorView padded = actual;
  padded.rows = round_up(actual.rows, 8);
  padded.cols = actual.stride;
  const Reference found = reference_of(backend, padded);
  const double allowed = tolerance * expected.abs().maxCoeff();
  for (int row = 0; row < padded.rows; ++row) {
    for (int col = 0; col < padded.cols; ++col) {
      const bool is_padding = row >= actual.rows || col >= actual.cols;
      const double wanted = is_padding ? 0 : expected(row, col);
      if (std::abs(found(row, col) - wanted) <= (is_padding ? 0 : allowed)) continue;
      return testing::AssertionFailure() << "in " << actual.rows << " by " << actual.cols << ", (" << row << ", " << col
                                         << ") is " << found(row, col) << " instead of " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace quell
