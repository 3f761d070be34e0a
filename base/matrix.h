#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace quell {

/// Rows of floats in host memory, without padding. Features have one row per frame.
class Matrix {
 public:
  Matrix() = default;
  Matrix(int64_t rows, int cols, float value = 0) : rows_(rows), cols_(cols), values_(rows * cols, value) {}

  int64_t rows() const { return rows_; }
  int cols() const { return cols_; }

  std::span<float> values() { return values_; }
  std::span<const float> values() const { return values_; }
  std::span<float> row(int64_t index) { return values().subspan(index * cols_, cols_); }
  std::span<const float> row(int64_t index) const { return values().subspan(index * cols_, cols_); }
  float& operator()(int64_t row, int col) { return values_[row * cols_ + col]; }
  float operator()(int64_t row, int col) const { return values_[row * cols_ + col]; }

  /// Keeps the first rows and fills new ones with zeros.
  void resize_rows(int64_t rows) {
    values_.resize(rows * cols_);
    rows_ = rows;
  }

  bool operator==(const Matrix&) const = default;

 private:
  int64_t rows_ = 0;
  int cols_ = 0;
  std::vector<float> values_;
};

}  // namespace quell
