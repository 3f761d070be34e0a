#include "score/measures/distortion.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/stored_spectra.h"

namespace quell {
namespace {

auto as_array(std::span<const float> samples) { return Eigen::ArrayXf::Map(samples.data(), std::ssize(samples)); }

double mean_of(const SampleStore& samples) {
  double sum = 0;
  samples.for_each_block([&](int64_t, std::span<const float> block) { sum += as_array(block).cast<double>().sum(); });
  return sum / samples.size();
}

auto powers_of(std::span<const Complex> spectrum) {
  return Eigen::ArrayXcf::Map(spectrum.data(), std::ssize(spectrum)).abs2();
}

}  // namespace

double si_sdr(const SampleStore& clean, const SampleStore& degraded) {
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
  if (scale == 0) return -kSiSdrLimitDb;
  return std::clamp(10 * std::log10(scale * scale * energy / error), -kSiSdrLimitDb, kSiSdrLimitDb);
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

}  // namespace quell
