#include "score/measures/distortion.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "io/stored_spectra.h"

namespace quell {
namespace {

auto as_array(std::span<const float> samples) { return Eigen::ArrayXf::Map(samples.data(), std::ssize(samples)); }

Eigen::VectorXd centred(std::span<const float> samples) {
  const Eigen::ArrayXd values = as_array(samples).cast<double>();
  return values - values.mean();
}

double mean_of(const SampleStore& samples) {
  double sum = 0;
  samples.for_each_block([&](int64_t, std::span<const float> block) { sum += as_array(block).cast<double>().sum(); });
  return sum / samples.size();
}

auto powers_of(std::span<const Complex> spectrum) {
  return Eigen::ArrayXcf::Map(spectrum.data(), std::ssize(spectrum)).abs2();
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

double si_sdr(const SampleStore& clean, const SampleStore& degraded) {
  constexpr double kLimitDb = 100;
  const double clean_mean = mean_of(clean), degraded_mean = mean_of(degraded);
  const auto sum_over_blocks = [&](const auto& term) {
    double sum = 0;
    clean.for_each_block([&](int64_t start, std::span<const float> block) {
      sum += term(as_array(block).cast<double>() - clean_mean,
                  as_array(degraded.at(start, std::ssize(block))).cast<double>() - degraded_mean);
    });
    return sum;
  };
  const double energy = sum_over_blocks([](const auto& s, const auto& /*y*/) { return s.square().sum(); });
  const double scale = sum_over_blocks([](const auto& s, const auto& y) { return (s * y).sum(); }) / energy;
  const double error = sum_over_blocks([&](const auto& s, const auto& y) { return (y - scale * s).square().sum(); });
  return std::clamp(10 * std::log10(scale * scale * energy / error), -kLimitDb, kLimitDb);
}

double segmental_snr(const SampleStore& clean, const SampleStore& degraded, int rate) {
  constexpr double kFrameSeconds = 0.03, kLeastDb = -10, kMostDb = 35;
  const int64_t frame = std::lround(kFrameSeconds * rate), hop = frame / 4;
  const Eigen::ArrayXf window =
      (Eigen::ArrayXf::LinSpaced(frame, 1, frame) * (std::numbers::pi_v<float> / (frame + 1))).sin().square();
  double sum = 0;
  int64_t count = 0;
  for (int64_t start = 0; start + frame + hop <= clean.size(); start += hop) {
    const auto reference = as_array(clean.at(start, frame));
    const double signal = (window * reference).square().sum();
    const double error = (window * (reference - as_array(degraded.at(start, frame)))).square().sum();
    if (signal == 0 && error == 0) continue;
    sum += std::clamp(10 * std::log10(signal / error), kLeastDb, kMostDb);
    ++count;
  }
  return sum / count;
}

double log_spectral_distance(const SampleStore& clean, const SampleStore& degraded, int rate) {
  constexpr float kFloorShare = 1e-5F;  // Of the largest clean power: 50 dB.
  const Framing framing = Framing::standard(rate);
  const int bins = framing.bins();
  SampleStore reference;
  float largest = 0;
  Eigen::ArrayXf powers(bins);
  for_each_stored_spectrum(clean, framing, [&](std::span<const Complex> spectrum) {
    powers = powers_of(spectrum);
    largest = std::max(largest, powers.maxCoeff());
    reference.append({powers.data(), spectrum.size()});
  });
  const float floor = kFloorShare * largest;
  double sum = 0;
  int64_t frames = 0;
  for_each_stored_spectrum(degraded, framing, [&](std::span<const Complex> spectrum) {
    powers = powers_of(spectrum);
    sum +=
        std::sqrt((as_array(reference.at(bins * frames++, bins)).max(floor) / powers.max(floor)).log().square().mean());
  });
  return 10 / std::numbers::ln10 * sum / frames;
}

int64_t time_shift(const SampleStore& clean, const SampleStore& degraded) {
  constexpr int64_t kMostSamples = 1 << 19;
  // Speech does not correlate this well with itself at other lags, nor by chance with other sounds.
  constexpr double kAligned = 0.6, kRelated = 0.3;
  const int64_t length = std::min(clean.size(), kMostSamples);
  const Eigen::VectorXd first = centred(clean.at(0, length)).normalized();
  const Eigen::VectorXd second = centred(degraded.at(0, length)).normalized();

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
