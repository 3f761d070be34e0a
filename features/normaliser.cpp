#include "features/normaliser.h"

#include <algorithm>
#include <cmath>

namespace quell {

void Normaliser::apply(std::span<float> frame) const {
  for (size_t i = 0; i < frame.size(); ++i) frame[i] = (frame[i] - mean[i]) * scale[i];
}

void Normaliser::apply(Matrix& frames) const {
  for (int64_t row = 0; row < frames.rows(); ++row) apply(frames.row(row));
}

void Normaliser::undo(std::span<float> frame) const {
  for (size_t i = 0; i < frame.size(); ++i) frame[i] = frame[i] / scale[i] + mean[i];
}

void ColumnMoments::add(const Matrix& frames) {
  for (int64_t row = 0; row < frames.rows(); ++row) {
    const auto frame = frames.row(row);
    for (size_t i = 0; i < frame.size(); ++i) {
      sums_[i] += frame[i];
      squares_[i] += double{frame[i]} * frame[i];
    }
  }
  rows_ += frames.rows();
}

void ColumnMoments::add(const ColumnMoments& other) {
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i] += other.sums_[i];
    squares_[i] += other.squares_[i];
  }
  rows_ += other.rows_;
}

Normaliser ColumnMoments::normaliser() const {
  // Below this share of the mean square, a variance is rounding error.
  constexpr double kConstant = 1e-10;
  const auto rows = static_cast<double>(std::max<int64_t>(rows_, 1));
  Normaliser result;
  for (size_t i = 0; i < sums_.size(); ++i) {
    const double mean = sums_[i] / rows;
    const double mean_square = squares_[i] / rows;
    const double variance = mean_square - mean * mean;
    result.mean.push_back(static_cast<float>(mean));
    result.scale.push_back(variance > kConstant * mean_square ? static_cast<float>(1 / std::sqrt(variance)) : 1.0F);
  }
  return result;
}

}  // namespace quell
