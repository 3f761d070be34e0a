#include "tests/support/signals.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "base/random.h"
#include "enhance/enhancer.h"
#include "features/resampling/resampler.h"
#include "features/stft.h"

namespace quell {

std::vector<float> white_noise(int64_t samples, double deviation, uint64_t seed) {
  Random random(seed, RandomUse::synthetic_data);
  std::vector<float> noise(samples);
  for (float& sample : noise) sample = static_cast<float>(deviation * random.normal());
  return noise;
}

std::vector<float> synthetic_speech(int64_t samples, int rate, uint64_t seed) {
  using std::numbers::pi;
  constexpr int kHarmonics = 12;
  Random random(seed, RandomUse::synthetic_data, 1);
  std::vector<float> speech(samples);
  const auto span_of = [&](double shortest, double longest) {
    return std::lround(rate * random.uniform(shortest, longest));
  };
  for (int64_t start = span_of(0.15, 0.15); start < samples; start += span_of(0.03, 0.12)) {
    const int64_t length = span_of(0.15, 0.3);
    const double pitch = random.uniform(100, 240);
    const double glide = random.uniform(-0.2, 0.2);
    double phase = 0;
    for (int64_t i = 0; i < length && start + i < samples; ++i) {
      const double progress = static_cast<double>(i) / static_cast<double>(length);
      phase += 2 * pi * pitch * (1 + glide * progress) / rate;
      double value = 0;
      for (int harmonic = 1; harmonic <= kHarmonics; ++harmonic) value += std::sin(harmonic * phase) / harmonic;
      speech[start + i] = static_cast<float>(0.15 * std::sin(pi * progress) * value);
    }
    start += length;
  }
  return speech;
}

std::vector<float> sum_of(std::span<const float> first, std::span<const float> second) {
  std::vector<float> sum(first.size());
  std::ranges::transform(first, second, sum.begin(), std::plus());
  return sum;
}

std::vector<float> filtered(std::span<const float> samples, const Framing& framing,
                            FunctionRef<float(int64_t frame, int bin)> gain) {
  FrameTransform transform(framing);
  std::vector<Complex> changed(framing.bins());
  std::vector<float> share(framing.frame);
  std::vector<float> sum(framing.frame_count(std::ssize(samples)) * framing.hop + framing.overlap());
  for_each_spectrum(samples, framing, [&](int64_t frame, std::span<const Complex> spectrum) {
    for (int bin = 0; bin < framing.bins(); ++bin) changed[bin] = spectrum[bin] * gain(frame, bin);
    transform.synthesise(changed, share);
    for (int i = 0; i < framing.frame; ++i) sum[frame * framing.hop + i] += share[i];
  });
  const auto start = sum.begin() + framing.overlap();
  return {start, start + std::ssize(samples)};
}

std::vector<float> resample(std::span<const float> samples, int from_rate, int to_rate) {
  Resampler resampler(from_rate, to_rate, 1);
  std::vector<float> output;
  resampler.process(samples, output);
  resampler.finish(output);
  return output;
}

std::vector<float> enhanced(const Denoiser& denoiser, Backend& backend, std::span<const float> samples, int rate,
                            int channels) {
  Enhancer enhancer(denoiser, backend, rate, channels);
  std::vector<float> output;
  enhancer.process(samples, output);
  enhancer.finish(output);
  return output;
}

Matrix random_matrix(int64_t rows, int cols, uint64_t seed, double deviation) {
  Matrix matrix(rows, cols);
  std::ranges::copy(white_noise(rows * cols, deviation, seed), matrix.values().begin());
  return matrix;
}

double max_difference(std::span<const float> first, std::span<const float> second) {
  constexpr double kInfinite = std::numeric_limits<double>::infinity();
  if (first.size() != second.size()) return kInfinite;
  double largest = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    const double difference = std::abs(double{first[i]} - second[i]);
    if (std::isnan(difference)) return kInfinite;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace quell
