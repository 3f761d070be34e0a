#include "trainer/mixing/audio_pool.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "trainer/mixing/dc_offset.h"
#include "trainer/mixing/mix_plan.h"

namespace quell {
namespace {

auto array_of(std::span<const float> samples) { return Eigen::ArrayXf::Map(samples.data(), std::ssize(samples)); }

float peak_of(std::span<const float> samples) { return samples.empty() ? 0 : array_of(samples).abs().maxCoeff(); }

double energy_of(std::span<const float> samples) { return array_of(samples).cast<double>().square().sum(); }

}  // namespace

Take to_take(std::span<const float> samples, float gain) {
  Take recording(samples.size());
  std::ranges::transform(samples, recording.begin(),
                         [gain](float x) { return static_cast<int16_t>(std::lrint(gain * x)); });
  return recording;
}

Take peaked_take(std::span<const float> samples) {
  const float peak = peak_of(samples);
  if (!std::isnormal(peak)) return {};
  std::vector<float> scaled(samples.size());
  Eigen::ArrayXf::Map(scaled.data(), std::ssize(scaled)) = array_of(samples) / peak;
  return to_take(scaled, INT16_MAX);
}

Take levelled_take(std::span<const float> samples) {
  constexpr size_t kBlock = 256;
  constexpr float kSilentPart = 1e-4F;  // Of the peak.
  const float peak = peak_of(samples);
  if (!std::isnormal(peak)) return {};
  std::vector<float> heard;
  heard.reserve(samples.size());
  for (size_t start = 0; start < samples.size(); start += kBlock) {
    const auto block = samples.subspan(start, std::min(kBlock, samples.size() - start));
    if (peak_of(block) > kSilentPart * peak) heard.insert(heard.end(), block.begin(), block.end());
  }
  auto values = Eigen::ArrayXf::Map(heard.data(), std::ssize(heard));
  values -= static_cast<float>(dc_offset(values.cast<double>().mean(), values.cast<double>().square().mean()));
  const float heard_peak = peak_of(heard);
  if (!std::isnormal(heard_peak)) return {};
  values /= heard_peak;
  const double deviation = std::sqrt(energy_of(heard) / static_cast<double>(heard.size()));
  return to_take(heard, static_cast<float>(std::min<double>(kTapeDeviation / deviation, INT16_MAX)));
}

Take aligned_response(std::span<const float> samples, int64_t longest) {
  // A reflection can be louder than the direct sound, so the onset is not the peak.
  constexpr float kOnsetPart = 0.05F;
  const float peak = peak_of(samples);
  if (!std::isnormal(peak)) return {};
  const auto onset = std::ranges::find_if(samples, [&](float x) { return std::abs(x) >= kOnsetPart * peak; });
  return peaked_take({onset, onset + std::min<int64_t>(samples.end() - onset, longest)});
}

}  // namespace quell
