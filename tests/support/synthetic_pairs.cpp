#include "tests/support/synthetic_pairs.h"

#include <cmath>

#include "features/log_spectra.h"
#include "io/audio_writer.h"
#include "tests/support/signals.h"

namespace quell {

AudioPair synthetic_pair(int rate, uint64_t seed) {
  const auto length = static_cast<int64_t>(rate + seed % 7 * 301);
  const std::vector<float> clean = synthetic_speech(length, rate, seed);
  return {sum_of(clean, white_noise(length, 0.05, seed)), clean};
}

std::vector<FramePair> synthetic_frame_pairs(const Framing& framing, int count, uint64_t first_seed) {
  std::vector<FramePair> pairs;
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    const auto [noisy, clean] = synthetic_pair(framing.rate, seed);
    pairs.push_back({std::to_string(seed), log_power_spectra(noisy, framing), log_power_spectra(clean, framing)});
  }
  return pairs;
}

void write_synthetic_pairs(const std::filesystem::path& folder, int rate, int count, uint64_t first_seed) {
  Reporter silent;
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    const auto [noisy, clean] = synthetic_pair(rate, seed);
    const std::string name = std::to_string(seed) + ".wav";
    write_mono(folder / "noisy" / name, {rate, noisy}, silent);
    write_mono(folder / "clean" / name, {rate, clean}, silent);
  }
}

double snr_db(std::span<const float> clean, std::span<const float> estimate) {
  if (clean.size() != estimate.size()) return NAN;
  double signal = 0;
  double error = 0;
  for (size_t i = 0; i < clean.size(); ++i) {
    signal += std::pow(clean[i], 2);
    error += std::pow(clean[i] - estimate[i], 2);
  }
  return 10 * std::log10(signal / error);
}

}  // namespace quell
