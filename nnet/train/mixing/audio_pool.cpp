#include "nnet/train/mixing/audio_pool.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "features/fft.h"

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

Take levelled_take(std::span<const float> samples) {
  constexpr size_t kBlock = 256;
  constexpr float kSilentShare = 1e-4F;  // Of the peak.
  constexpr double kDeviation = 1024;    // Leaves 30 dB for peaks, and rounding noise 71 dB down.
  const float peak = peak_of(samples);
  if (!std::isnormal(peak)) return {};
  std::vector<float> heard;
  heard.reserve(samples.size());
  for (size_t start = 0; start < samples.size(); start += kBlock) {
    const auto block = samples.subspan(start, std::min(kBlock, samples.size() - start));
    if (peak_of(block) > kSilentShare * peak) heard.insert(heard.end(), block.begin(), block.end());
  }
  Eigen::ArrayXf::Map(heard.data(), std::ssize(heard)) /= peak;
  const double deviation = std::sqrt(energy_of(heard) / static_cast<double>(heard.size()));
  return to_take(heard, static_cast<float>(std::min<double>(kDeviation / deviation, INT16_MAX)));
}

std::vector<float> aligned_response(std::span<const float> samples, int64_t longest) {
  // A reflection can be louder than the direct sound, so the onset is not the peak.
  constexpr float kOnsetShare = 0.05F;
  const float peak = peak_of(samples);
  if (!std::isnormal(peak)) return {};
  const auto onset = std::ranges::find_if(samples, [&](float x) { return std::abs(x) >= kOnsetShare * peak; });
  std::vector<float> response(onset, onset + std::min<int64_t>(samples.end() - onset, longest));
  const auto size = static_cast<float>(std::sqrt(energy_of(response)));
  for (float& sample : response) sample /= size;
  return response;
}

AudioPool::AudioPool(Backend& backend, int64_t samples, std::span<const std::vector<float>> responses)
    : samples_(backend, samples) {
  if (!responses.empty()) upload_rooms(backend, responses);
}

void AudioPool::upload_rooms(Backend& backend, std::span<const std::vector<float>> responses) {
  RealFft fft(2 * kRoomBlock);
  std::vector<Complex> spectrum(kRoomBins);
  std::vector<Bin> spectra;
  for (const std::vector<float>& response : responses) {
    rooms_.push_back({std::ssize(spectra) / kRoomBins, divide_up(std::ssize(response), kRoomBlock)});
    for (int64_t start = 0; start < std::ssize(response); start += kRoomBlock) {
      std::vector<float> block(2 * kRoomBlock);
      std::copy_n(response.begin() + start, std::min<int64_t>(kRoomBlock, std::ssize(response) - start), block.begin());
      fft.forward(block, spectrum);
      for (const Complex bin : spectrum) spectra.push_back(Bin{bin.real(), bin.imag()} * (0.5F / kRoomBlock));
    }
  }
  room_spectra_ = Buffer<Bin>(backend, spectra);
}

}  // namespace quell
