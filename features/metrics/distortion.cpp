#include "features/metrics/distortion.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "features/stft.h"

namespace quell {
namespace {

auto as_array(std::span<const float> samples) { return Eigen::ArrayXf::Map(samples.data(), std::ssize(samples)); }

Eigen::VectorXd centred(std::span<const float> samples) {
  const Eigen::ArrayXd values = as_array(samples).cast<double>();
  return values - values.mean();
}

/// A column for each frame.
Eigen::ArrayXXf power_spectra(std::span<const float> samples, const Framing& framing) {
  Eigen::ArrayXXf powers(framing.bins(), framing.frame_count(std::ssize(samples)));
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    powers.col(frame) = Eigen::ArrayXcf::Map(spectrum.data(), framing.bins()).abs2();
  });
  return powers;
}

/// Element k is the sum of first[i] * second[i + k]; negative lags are at the end.
std::vector<float> cross_correlation(const Eigen::VectorXd& first, const Eigen::VectorXd& second) {
  const int size = RealFft::next_fast_size(2 * static_cast<int>(first.size()));
  RealFft fft(size);
  std::vector<float> samples(size);
  const auto transform = [&](const Eigen::VectorXd& signal) {
    std::vector<Complex> spectrum(size / 2 + 1);
    std::ranges::copy(signal, samples.begin());
    fft.forward(samples, spectrum);
    return spectrum;
  };
  auto product = transform(first);
  const auto other = transform(second);
  for (size_t bin = 0; bin < product.size(); ++bin) product[bin] = std::conj(product[bin]) * other[bin] / (1.0F * size);
  fft.inverse(product, samples);
  return samples;
}

}  // namespace

double si_sdr(std::span<const float> clean, std::span<const float> degraded) {
  constexpr double kLimitDb = 100;
  const Eigen::VectorXd reference = centred(clean), estimate = centred(degraded);
  const auto target = reference * (estimate.dot(reference) / reference.squaredNorm());
  return std::clamp(10 * std::log10(target.squaredNorm() / (estimate - target).squaredNorm()), -kLimitDb, kLimitDb);
}

double segmental_snr(std::span<const float> clean, std::span<const float> degraded, int rate) {
  constexpr double kFrameSeconds = 0.03, kLeastDb = -10, kMostDb = 35;
  const int64_t frame = std::lround(kFrameSeconds * rate), hop = frame / 4;
  const Eigen::ArrayXf window =
      (Eigen::ArrayXf::LinSpaced(frame, 1, frame) * (std::numbers::pi_v<float> / (frame + 1))).sin().square();
  double sum = 0;
  int64_t count = 0;
  for (int64_t start = 0; start + frame + hop <= std::ssize(clean); start += hop) {
    const auto reference = as_array(clean.subspan(start, frame));
    const double signal = (window * reference).square().sum();
    const double error = (window * (reference - as_array(degraded.subspan(start, frame)))).square().sum();
    if (signal == 0 && error == 0) continue;
    sum += std::clamp(10 * std::log10(signal / error), kLeastDb, kMostDb);
    ++count;
  }
  return sum / count;
}

double log_spectral_distance(std::span<const float> clean, std::span<const float> degraded, int rate) {
  constexpr float kFloorShare = 1e-5F;  // Of the largest clean power: 50 dB.
  const Framing framing = Framing::standard(rate);
  const Eigen::ArrayXXf reference = power_spectra(clean, framing), estimate = power_spectra(degraded, framing);
  const float floor = kFloorShare * reference.maxCoeff();
  const Eigen::ArrayXXf squares = (reference.max(floor) / estimate.max(floor)).log().square();
  return 10 / std::numbers::ln10 * squares.colwise().mean().sqrt().cast<double>().mean();
}

int64_t time_shift(std::span<const float> clean, std::span<const float> degraded) {
  constexpr size_t kMostSamples = 1 << 20;
  // Speech does not correlate this well with itself at other lags, nor by chance with other sounds.
  constexpr double kAligned = 0.6, kRelated = 0.3;
  const int64_t length = std::min(clean.size(), kMostSamples);
  const Eigen::VectorXd first = centred(clean.first(length)).normalized();
  const Eigen::VectorXd second = centred(degraded.first(length)).normalized();

  // Most pairs have a high peak at no lag, which spares them the transforms.
  const double in_place = std::abs(first.dot(second));
  const double one_late = std::abs(first.head(length - 1).dot(second.tail(length - 1)));
  const double one_early = std::abs(first.tail(length - 1).dot(second.head(length - 1)));
  if (in_place >= std::max({kAligned, one_late, one_early})) return 0;

  const auto correlation = cross_correlation(first, second);
  int64_t lag = 0;
  if (as_array(correlation).abs().maxCoeff(&lag) < kRelated) return 0;
  return lag < length ? lag : lag - std::ssize(correlation);
}

}  // namespace quell
