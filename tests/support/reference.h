#pragma once

#include <gtest/gtest.h>

#include <Eigen/Core>

#include "nnet/tensor.h"

// Float64 copies of tensors, for the references that operations are checked against.

namespace quell {

using Reference = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Reference reference_of(const Matrix& matrix);
Reference reference_of(Backend& backend, TensorView tensor);
/// By the norm.
double relative_error(const Reference& found, const Reference& expected);
Reference product(const Reference& a, const Reference& b);
Reference reference_activation(Activation activation, const Reference& x);

/// Normally distributed values.
Tensor random_tensor(Backend& backend, int rows, int cols, Precision precision, uint64_t seed, double deviation = 1);
/// Full of NaN, so that a value which is not written shows.
Tensor poisoned_tensor(Backend& backend, int rows, int cols, Precision precision);

/// No value is off by more than `tolerance` times the largest expected one, none is NaN, and the padding is zero.
testing::AssertionResult matches(Backend& backend, TensorView actual, const Reference& expected, double tolerance);

}  // namespace quell
