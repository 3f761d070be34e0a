#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/matrix.h"

namespace quell {

/// Gives each column of features zero mean and unit variance.
struct Normaliser {
  std::vector<float> mean;
  std::vector<float> scale;  ///< The reciprocal of the standard deviation.

  void apply(std::span<float> frame) const;
  void apply(Matrix& frames) const;
  void undo(std::span<float> frame) const;
};

/// The running sums that a Normaliser is made from.
class ColumnMoments {
 public:
  explicit ColumnMoments(int cols) : sums_(cols), squares_(cols) {}

  void add(const Matrix& frames);
  void add(const ColumnMoments& other);

  /// A column that never changes gets a scale of 1.
  Normaliser normaliser() const;

 private:
  int64_t rows_ = 0;
  std::vector<double> sums_, squares_;
};

}  // namespace quell
