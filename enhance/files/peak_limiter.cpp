#include "enhance/files/peak_limiter.h"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

constexpr float kCeiling = 0.99F;
// For the whole range of the gain.
constexpr float kAttackSeconds = 0.01F, kReleaseSeconds = 0.2F;

bool is_too_loud(float sample) { return std::abs(sample) > kCeiling; }

}  // namespace

PeakLimiter::PeakLimiter(int rate, int channels, int hop)
    : channels_(channels),
      hop_samples_(channels_ * hop),
      attack_(1 / (kAttackSeconds * rate)),
      release_(1 / (kReleaseSeconds * rate)) {}

void PeakLimiter::process(std::span<float> samples) {
  for (size_t start = 0; start < samples.size(); start += hop_samples_) {
    const std::span<float> hop = samples.subspan(start, std::min(hop_samples_, samples.size() - start));
    if (gain_ == 1 && std::ranges::count_if(hop, is_too_loud) == 0) continue;
    gains_.assign(hop.size() / channels_ + 1, 1);
    for (size_t frame = gains_.size() - 1; frame-- > 0;) {
      float peak = kCeiling;
      for (const float sample : hop.subspan(frame * channels_, channels_)) peak = std::max(peak, std::abs(sample));
      gains_[frame] = std::min(kCeiling / peak, gains_[frame + 1] + attack_);
    }
    for (size_t frame = 0; frame + 1 < gains_.size(); ++frame) {
      gain_ = std::min(gains_[frame], gain_ + release_);
      for (float& sample : hop.subspan(frame * channels_, channels_)) sample *= gain_;
    }
  }
}

}  // namespace quell
