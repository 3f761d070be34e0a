#pragma once

#include <optional>

#include "enhance/enhancer.h"
#include "enhance/files/peak_limiter.h"
#include "features/resampling/resampler.h"

namespace quell {

/// Takes one sound track after another through a denoiser, resampling around it if the rates differ. The output has
/// the input's length and timing. What one track sets up serves the next, if it is alike.
class TrackEnhancer {
 public:
  TrackEnhancer(const Denoiser& denoiser, Backend& backend, int threads, double limit_db, ChannelMasks masks);

  /// Without `has_headroom`, the output stays under full scale.
  void start(int rate, int channels, bool has_headroom);
  Enhancer& enhancer() { return *enhancer_; }

  /// Gives the next samples as `output`, and the input that lines up with them as `dry`. An empty input ends it.
  void process(std::span<const float> input, std::vector<float>& output, std::vector<float>& dry);

 private:
  struct Resampling {
    Resampler there, back;
    std::vector<float> noisy, enhanced;
    std::vector<float> ready;  ///< Back at the track's rate, and less than a hop.
  };

  void process_resampled(std::span<const float> input, std::vector<float>& output);

  const Denoiser& denoiser_;
  Backend& backend_;
  int threads_;
  double limit_db_;
  ChannelMasks masks_;
  std::optional<Enhancer> enhancer_;
  int rate_ = 0, channels_ = 0;  ///< The enhancer's.
  size_t hop_samples_ = 0;
  std::optional<Resampling> resampling_;
  std::optional<PeakLimiter> limiter_;
  std::vector<float> pending_input_;  ///< The input whose output has not come yet.
};

}  // namespace quell
