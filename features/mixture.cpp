#include "features/mixture.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/error.h"

namespace quell {
namespace {

constexpr int kFramesPerSecond = 50;
constexpr double kActiveShare = 1e-3;  // Of the loudest frame's energy: 30 dB.
constexpr double kSteps = 32768;
constexpr double kLargestSample = (kSteps - 1) / kSteps;

double energy(std::span<const float> samples) {
  return std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus(), [](double x) { return x * x; });
}

/// The frames of a recording that hold speech.
class Activity {
 public:
  Activity(std::span<const float> speech, int rate) : frame_(std::max(1, rate / kFramesPerSecond)) {
    std::vector<double> energies;
    for (size_t start = 0; start < speech.size(); start += frame_) energies.push_back(energy(frame_at(speech, start)));
    const auto loudest = std::ranges::max_element(energies);
    for (size_t i = 0; i < energies.size(); ++i) {
      if (energies[i] >= kActiveShare * *loudest) starts_.push_back(i * frame_);
    }
  }

  /// The mean square of another signal of the same length, over these frames.
  double power(std::span<const float> samples) const {
    double sum = 0, count = 0;
    for (const size_t start : starts_) {
      sum += energy(frame_at(samples, start));
      count += frame_at(samples, start).size();
    }
    return sum / count;
  }

 private:
  std::span<const float> frame_at(std::span<const float> samples, size_t start) const {
    return samples.subspan(start, std::min(frame_, samples.size() - start));
  }

  size_t frame_;
  std::vector<size_t> starts_;
};

int64_t peak_position(std::span<const float> samples) {
  return std::ranges::max_element(samples, {}, [](float x) { return std::abs(x); }) - samples.begin();
}

double peak(std::span<const float> samples) { return std::abs(samples[peak_position(samples)]); }

float to_16_bits(double sample) { return static_cast<float>(std::rint(sample * kSteps) / kSteps); }

}  // namespace

double active_snr(std::span<const float> clean, std::span<const float> noisy, int rate) {
  std::vector<float> noise(clean.size());
  std::ranges::transform(noisy, clean, noise.begin(), std::minus());
  const Activity activity(clean, rate);
  return 10 * std::log10(activity.power(clean) / activity.power(noise));
}

int64_t choose_noise_offset(std::span<const float> speech, std::span<const float> noise, int rate, Random& random) {
  constexpr int kTries = 8;
  constexpr double kLeastShare = 0.01;  // Of the whole noise's power: 20 dB.
  const Activity activity(speech, rate);
  const int64_t length = std::ssize(speech), period = std::ssize(noise);
  const double least_power = kLeastShare * energy(noise) / period;
  for (int i = 0; i < kTries; ++i) {
    // A noise that is long enough is not wrapped, which would make a click.
    const int64_t offset = random.below(period >= length ? period - length + 1 : period);
    if (activity.power(looped_excerpt(noise, offset, length)) >= least_power) return offset;
  }
  // The noise is mostly silence, so its loudest moment goes on that of the speech.
  return ((peak_position(noise) - peak_position(speech)) % period + period) % period;
}

std::vector<float> looped_excerpt(std::span<const float> noise, int64_t offset, int64_t length) {
  std::vector<float> excerpt;
  excerpt.reserve(length);
  for (; std::ssize(excerpt) < length; offset = 0) {
    const auto piece = noise.subspan(offset, std::min(std::ssize(noise) - offset, length - std::ssize(excerpt)));
    excerpt.insert(excerpt.end(), piece.begin(), piece.end());
  }
  return excerpt;
}

Mixture mix_at_snr(std::span<const float> speech, std::span<const float> noise, int rate, double snr_db,
                   double speech_gain) {
  constexpr double kPeakAfterLowering = 0.99;
  Mixture mixture{std::vector<float>(speech.size()), std::vector<float>(speech.size()), speech_gain};
  auto& [clean, noisy, gain, noise_gain] = mixture;
  // Rounding can move a frame across the threshold of activity, so each pass measures the rounded speech anew.
  while (true) {
    for (size_t i = 0; i < speech.size(); ++i) clean[i] = to_16_bits(gain * speech[i]);
    const Activity activity(clean, rate);
    const double speech_power = activity.power(clean), noise_power = activity.power(noise);
    if (!(speech_power > 0)) throw Error("the speech is too faint for 16 bits");
    if (!(noise_power > 0)) throw Error("the noise is silent during the speech");
    noise_gain = std::sqrt(speech_power / noise_power) * std::pow(10, -snr_db / 20);
    for (size_t i = 0; i < speech.size(); ++i) noisy[i] = to_16_bits(clean[i] + noise_gain * noise[i]);

    const double highest = std::max(peak(clean), peak(noisy));
    if (highest <= kLargestSample) return mixture;
    gain *= kPeakAfterLowering / highest;
  }
}

}  // namespace quell
