#include "score/measures/alignment.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "features/fft.h"

namespace quell {
namespace {

double dot(std::span<const float> first, std::span<const float> second) {
  return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0);
}

/// The plain correlation coefficient at no lag, if that is a peak, and else 0.
double peak_in_place(std::span<const float> clean, std::span<const float> other) {
  const size_t rest = clean.size() - 1;
  const double in_place = dot(clean, other);
  const double beside = std::max(dot(clean.first(rest), other.last(rest)), dot(clean.last(rest), other.first(rest)));
  return in_place > std::max(beside, 0.0) ? in_place / std::sqrt(dot(clean, clean) * dot(other, other)) : 0;
}

/// Without its mean, and faded at both ends, since two abrupt ends would line up with each other.
std::vector<float> tapered(std::span<const float> samples) {
  const auto mean = static_cast<float>(std::reduce(samples.begin(), samples.end(), 0.0) / samples.size());
  std::vector<float> result(samples.size());
  std::ranges::transform(samples, result.begin(), [mean](float sample) { return sample - mean; });
  const size_t fade = samples.size() / 20;
  for (size_t i = 0; i < fade; ++i) {
    const auto weight = static_cast<float>(0.5 - 0.5 * std::cos(std::numbers::pi * i / fade));
    result[i] *= weight;
    result[result.size() - 1 - i] *= weight;
  }
  return result;
}

/// Every frequency counts the same, so neither a voice's pitch nor a hum makes a peak. Negative lags are at the end.
std::vector<float> whitened_correlation(std::vector<float> first, std::vector<float> second) {
  const int size = RealFft::next_fast_size(2 * static_cast<int>(first.size()));
  RealFft fft(size);
  std::vector<Complex> product(size / 2 + 1), other(product.size());
  first.resize(size);
  second.resize(size);
  fft.forward(first, product);
  fft.forward(second, other);
  for (size_t bin = 0; bin < product.size(); ++bin) {
    const std::complex<double> value = std::conj(std::complex<double>(product[bin])) * std::complex<double>(other[bin]);
    product[bin] = std::norm(value) > 0 ? Complex(value / std::sqrt(std::norm(value))) : Complex();
  }
  fft.inverse(product, first);
  return first;
}

}  // namespace

Alignment find_alignment(std::span<const float> clean, std::span<const float> other, int rate) {
  // Between unrelated utterances the peak is about 8 times the RMS; for a second of speech at -10 dB SNR, over 15.
  constexpr double kLeastPeak = 15;
  if (clean.empty()) return {};
  std::vector<float> first = tapered(clean), second = tapered(other);
  // Most pairs correlate so well that they are spared the transforms.
  constexpr double kAligned = 0.6, kRelated = 0.15;
  const double in_place = peak_in_place(first, second);
  if (in_place > kAligned) return {.is_related = true};

  const std::vector<float> correlation = whitened_correlation(std::move(first), std::move(second));
  const int64_t size = std::ssize(correlation);
  const int64_t place =
      std::ranges::max_element(correlation, {}, [](float x) { return std::abs(x); }) - correlation.begin();
  const float peak = std::abs(correlation[place]);
  if (!(peak > kLeastPeak * std::sqrt(dot(correlation, correlation) / size)))
    return {.is_related = in_place > kRelated};

  const int64_t width = rate / 1000;
  for (int64_t distance = width + 1; distance < size - width; ++distance) {
    if (2 * std::abs(correlation[(place + distance) % size]) > peak) return {.is_related = true};
  }
  return {.is_related = true, .lag = 2 * place < size ? place : place - size, .is_inverted = correlation[place] < 0};
}

}  // namespace quell
