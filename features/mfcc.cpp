#include "features/mfcc.h"

#include <Eigen/Core>
#include <algorithm>
#include <numbers>

#include "features/bin_formulas.h"

namespace quell {
namespace {

double mel_of(double hertz) { return 1127 * std::log1p(hertz / 700); }

/// Eigen is column-major, so each of our rows is one of its columns.
auto transposed_view(auto& matrix) {
  return Eigen::MatrixXf::Map(matrix.values().data(), matrix.cols(), matrix.rows());
}

}  // namespace

MelCepstrum::MelCepstrum(const Framing& framing, int count) : filters_(count, framing.bins()), cosines_(count, count) {
  const double spacing = mel_of(framing.rate / 2.0) / (count + 1);
  for (int filter = 0; filter < count; ++filter) {
    for (int bin = 0; bin < framing.bins(); ++bin) {
      const double place = mel_of(static_cast<double>(bin) * framing.rate / framing.frame) / spacing;
      filters_(filter, bin) = static_cast<float>(std::max(1 - std::abs(place - (filter + 1)), 0.0));
    }
    for (int order = 0; order < count; ++order) {
      const double scale = std::sqrt((order == 0 ? 1.0 : 2.0) / count);
      cosines_(order, filter) = static_cast<float>(scale * std::cos(std::numbers::pi * order * (filter + 0.5) / count));
    }
  }
}

Matrix MelCepstrum::of(const Matrix& log_powers) const {
  const Eigen::MatrixXf powers = transposed_view(log_powers).array().exp();
  const Eigen::MatrixXf bands = (transposed_view(filters_).transpose() * powers).array().max(kPowerFloor).log();
  Matrix coefficients(log_powers.rows(), cosines_.cols());
  transposed_view(coefficients).noalias() = transposed_view(cosines_).transpose() * bands;
  return coefficients;
}

}  // namespace quell
