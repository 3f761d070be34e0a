#include "trainer/mixing/synthetic_sounds.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "features/fft.h"
#include "trainer/mixing/mix_plan.h"

namespace quell {

namespace {

using std::numbers::pi;

/// `harmonics` starts with the fundamental.
Take period_of(std::span<const Complex> harmonics) {
  std::vector<Complex> spectrum(Cut::kPeriod / 2 + 1);
  std::ranges::copy(harmonics, spectrum.begin() + 1);
  std::vector<float> samples(Cut::kPeriod);
  RealFft(Cut::kPeriod).inverse(spectrum, samples);
  samples.push_back(samples.front());
  return peaked_take(samples);
}

/// One pole each way, so that the phase stays.
std::vector<float> low_passed(std::vector<float> samples, double cycles_per_sample) {
  const auto rate = static_cast<float>(1 - std::exp(-2 * pi * cycles_per_sample));
  for (int pass = 0; pass < 2; ++pass) {
    float mean = 0;
    for (float& sample : samples) sample = mean += rate * (sample - mean);
    std::ranges::reverse(samples);
  }
  return samples;
}

}  // namespace

double log_uniform(Random& random, double low, double high) {
  return std::exp(random.uniform(std::log(low), std::log(high)));
}

Take white_noise_tape(Random& random, int64_t samples) {
  std::vector<float> noise(samples);
  for (float& sample : noise) sample = static_cast<float>(random.normal());
  return to_take(noise, kTapeDeviation);
}

Take sine_period() { return period_of(std::array{Complex(1)}); }

Take hum_period(Random& random) {
  const double slope = random.uniform(0, 2);
  std::vector<Complex> harmonics(static_cast<size_t>(log_uniform(random, 3, 80)));
  for (int number = 1; Complex& harmonic : harmonics) {
    const double size = std::pow(number++, -slope) * log_uniform(random, 0.1, 1);
    harmonic = Complex(std::polar(size, random.uniform(0, 2 * pi)));
  }
  return period_of(harmonics);
}

Take synthetic_room(Random& random, int rate, int longest) {
  const double rt60 = log_uniform(random, 0.15, 1.1) * rate;
  const double treble_rt60 = rt60 * random.uniform(0.4, 1);
  const double first_reflection = random.uniform(0.001, 0.01) * rate;
  const double mixing_time = random.uniform(0.02, 0.08) * rate;

  // Reflections grow denser with the square of the time. This generator is quick, and the standard fixes its numbers.
  std::minstd_rand draws(random.bits() % std::minstd_rand::max());
  const auto draw = [&] { return static_cast<float>(draws()) / static_cast<float>(std::minstd_rand::max()); };
  std::vector<float> response(std::clamp(static_cast<int>(1.2 * rt60), 1, longest));
  for (auto i = static_cast<size_t>(first_reflection) + 1; i < response.size(); ++i) {
    const double density = 0.01 + static_cast<double>(i * i) / (mixing_time * mixing_time);
    if (density >= 1 || draw() < density) response[i] = draw() - 0.5F;
  }

  const std::vector<float> bass = low_passed(response, log_uniform(random, 1000, 6000) / rate);
  const double bass_decay = std::pow(1e-3, 1 / rt60);
  const double treble_decay = std::pow(1e-3, 1 / treble_rt60);
  double bass_gain = 1;
  double treble_gain = 1;
  for (size_t i = 0; i < response.size(); ++i, bass_gain *= bass_decay, treble_gain *= treble_decay) {
    response[i] = static_cast<float>(bass[i] * bass_gain + (response[i] - bass[i]) * treble_gain);
  }
  const double tail_energy = std::inner_product(response.begin(), response.end(), response.begin(), 1e-20);
  const double direct_to_reverberant_db = random.uniform(-5, 15);
  response[0] = static_cast<float>(std::sqrt(tail_energy) * std::pow(10, direct_to_reverberant_db / 20));
  return peaked_take(response);
}

}  // namespace quell
