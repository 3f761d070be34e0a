#include "trainer/mixing/mixture.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/error.h"
#include "trainer/mixing/dc_offset.h"

namespace quell {
namespace {

constexpr int kFramesPerSecond = 50;
constexpr double kActiveShare = 1e-3;  // Of the loudest frame's energy: 30 dB.
constexpr double kSteps = 32768;
constexpr double kLargestSample = (kSteps - 1) / kSteps;

double energy(std::span<const float> samples) {
  return std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus(), [](double x) { return x * x; });
}

float to_16_bits(double sample) { return static_cast<float>(std::rint(sample * kSteps) / kSteps); }

}  // namespace

MixSignal::MixSignal(SampleStore all) : samples(std::move(all)) {
  double sum = 0, squares = 0, peak = -1;
  samples.for_each_block([&](int64_t /*start*/, std::span<const float> block) {
    sum = std::accumulate(block.begin(), block.end(), sum);
    squares += energy(block);
  });
  const double count = std::max<double>(samples.size(), 1);
  dc = dc_offset(sum / count, squares / count);
  power = squares / count - dc * dc;
  samples.for_each_block([&](int64_t start, std::span<const float> block) {
    for (int64_t i = 0; i < std::ssize(block); ++i) {
      if (std::abs(block[i] - dc) <= peak) continue;
      peak = std::abs(block[i] - dc);
      peak_position = start + i;
    }
  });
}

Mixture::Mixture(const MixSignal& speech, const MixSignal& noise, int rate, Random& random)
    : speech_(speech), noise_(noise), frame_(std::max(1, rate / kFramesPerSecond)) {
  constexpr int kTries = 8;
  constexpr double kLeastShare = 0.01;  // Of the whole noise's power: 20 dB.
  find_threshold();
  const int64_t length = speech.samples.size(), period = noise.samples.size();
  for (int i = 0; i < kTries; ++i) {
    // A noise that is long enough is not wrapped, which would make a click.
    offset_ = random.below(period >= length ? period - length + 1 : period);
    if (powers().noise >= kLeastShare * noise.power) return;
  }
  // The noise is mostly silence, so its loudest moment goes on that of the speech.
  offset_ = ((noise.peak_position - speech.peak_position) % period + period) % period;
}

void Mixture::for_each_frame(Visit visit) const {
  std::vector<float> clean, noise;
  const int64_t period = noise_.samples.size();
  const auto take_frame = [&](int64_t start, std::span<const float> frame) {
    clean.resize(frame.size());
    noise.resize(frame.size());
    std::ranges::transform(frame, clean.begin(), [this](float sample) {
      return is_rounded_ ? to_16_bits(speech_gain_ * (sample - speech_.dc)) : static_cast<float>(sample - speech_.dc);
    });
    for (auto next = noise.begin(); next != noise.end();) {
      const int64_t place = (offset_ + start + (next - noise.begin())) % period;
      const auto piece = noise_.samples.at(place, std::min(period - place, noise.end() - next));
      next = std::ranges::transform(piece, next, [this](float sample) {
               return static_cast<float>(sample - noise_.dc);
             }).out;
    }
    visit(clean, noise, energy(clean) >= threshold_);
  };
  speech_.samples.for_each_block(take_frame, frame_);
}

void Mixture::find_threshold() {
  double loudest = 0;
  for_each_frame(
      [&](std::span<const float> clean, std::span<const float>, bool) { loudest = std::max(loudest, energy(clean)); });
  threshold_ = kActiveShare * loudest;
}

Mixture::Powers Mixture::powers() const {
  double speech_sum = 0, noise_sum = 0, count = 0;
  for_each_frame([&](std::span<const float> clean, std::span<const float> noise, bool is_active) {
    if (!is_active) return;
    speech_sum += energy(clean);
    noise_sum += energy(noise);
    count += static_cast<double>(clean.size());
  });
  return {speech_sum / count, noise_sum / count};
}

void Mixture::add_noise(std::span<const float> clean, std::span<const float> noise, std::vector<float>& noisy) const {
  for (size_t i = 0; i < clean.size(); ++i) noisy.push_back(to_16_bits(clean[i] + noise_gain_ * noise[i]));
}

void Mixture::set_levels(double snr_db, double speech_gain) {
  constexpr double kPeakAfterLowering = 0.99;
  is_rounded_ = true;
  speech_gain_ = speech_gain;
  // Rounding can move a frame across the threshold of activity, so each round measures the rounded speech anew.
  while (true) {
    find_threshold();
    const Powers power = powers();
    if (!(power.speech > 0)) throw Error("the speech is too faint for 16 bits");
    if (!(power.noise > 0)) throw Error("the noise is silent during the speech");
    noise_gain_ = std::sqrt(power.speech / power.noise) * std::pow(10, -snr_db / 20);

    double highest = 0, speech_sum = 0, added_sum = 0;
    std::vector<float> noisy;
    for_each_frame([&](std::span<const float> clean, std::span<const float> noise, bool is_active) {
      noisy.clear();
      add_noise(clean, noise, noisy);
      for (size_t i = 0; i < clean.size(); ++i) {
        highest = std::max<double>(highest, std::max(std::abs(clean[i]), std::abs(noisy[i])));
        noisy[i] -= clean[i];
      }
      speech_sum += is_active ? energy(clean) : 0;
      added_sum += is_active ? energy(noisy) : 0;
    });
    snr_ = 10 * std::log10(speech_sum / added_sum);
    if (highest <= kLargestSample) return;
    speech_gain_ *= kPeakAfterLowering / highest;
  }
}

void Mixture::for_each_block(FunctionRef<void(std::span<const float>, std::span<const float>)> visit) const {
  constexpr size_t kBlockSamples = 1 << 14;
  std::vector<float> clean_block, noisy_block;
  for_each_frame([&](std::span<const float> clean, std::span<const float> noise, bool /*is_active*/) {
    clean_block.insert(clean_block.end(), clean.begin(), clean.end());
    add_noise(clean, noise, noisy_block);
    if (clean_block.size() < kBlockSamples) return;
    visit(clean_block, noisy_block);
    clean_block.clear();
    noisy_block.clear();
  });
  visit(clean_block, noisy_block);
}

}  // namespace quell
