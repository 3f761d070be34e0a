#include "score/measures/kaiser_resampler.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

#include "base/arithmetic.h"

namespace quell {

KaiserResampler::KaiserResampler(int from_rate, int to_rate)
    : up_(to_rate / std::gcd(from_rate, to_rate)), down_(from_rate / std::gcd(from_rate, to_rate)) {
  constexpr double kRejectionDb = 60;
  const double cutoff = 0.5 / std::max(up_, down_);
  // Kaiser's formulas for the length and the shape.
  const auto half = static_cast<int64_t>(std::ceil((kRejectionDb - 8) / (28.714 * cutoff / 10)));
  const double beta = 0.1102 * (kRejectionDb - 8.7);

  std::vector<double> filter(half + 1);  // Symmetric about its first tap.
  for (int64_t t = 0; t <= half; ++t) {
    const double angle = 2 * std::numbers::pi * cutoff * t, place = static_cast<double>(t) / half;
    // std::cyl_bessel_i writes the C library's global signgam, so threads cannot share it.
    const double window = Eigen::numext::bessel_i0(beta * std::sqrt(1 - place * place));
    filter[t] = (t == 0 ? 1 : std::sin(angle) / angle) * window;
  }
  const double gain = up_ / (2 * std::accumulate(filter.begin(), filter.end(), 0.0) - filter[0]);

  reach_ = static_cast<int>(round_up(half / up_ + 2, 4));  // Whole vectors.
  taps_ = Matrix(up_, 2 * reach_);
  for (int64_t phase = 0; phase < up_; ++phase) {
    for (int tap = 0; tap < taps_.cols(); ++tap) {
      const int64_t t = std::abs(phase + (reach_ - tap) * up_);
      if (t <= half) taps_(phase, tap) = static_cast<float>(gain * filter[t]);
    }
  }
}

SampleStore KaiserResampler::resample(const SampleStore& samples) const {
  constexpr int64_t kBlock = 4096;
  SampleStore output;
  if (up_ == down_) samples.for_each_block([&](int64_t, std::span<const float> block) { output.append(block); });
  std::vector<float> block;
  for (const int64_t size = divide_up(samples.size() * up_, down_); output.size() < size; output.append(block)) {
    const int64_t first = output.size(), start = first * down_ / up_;
    block.resize(std::min(kBlock, size - first));
    const auto input = samples.at(start - reach_, kBlock * down_ / up_ + 1 + taps_.cols());
    for (int64_t i = first; i < first + std::ssize(block); ++i) {
      const auto taps = Eigen::VectorXf::Map(taps_.row(i * down_ % up_).data(), taps_.cols());
      block[i - first] = taps.dot(Eigen::VectorXf::Map(&input[i * down_ / up_ - start], taps_.cols()));
    }
  }
  return output;
}

}  // namespace quell
