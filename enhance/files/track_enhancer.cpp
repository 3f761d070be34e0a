#include "enhance/files/track_enhancer.h"

namespace quell {
namespace {

/// Moves the first `count` samples of `from` to `to`.
void take_first(std::vector<float>& from, size_t count, std::vector<float>& to) {
  const auto end = from.begin() + static_cast<ptrdiff_t>(count);
  to.assign(from.begin(), end);
  from.erase(from.begin(), end);
}

void add_scaled(std::span<const float> addend, float factor, std::span<float> sum) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * addend[i];
}

}  // namespace

TrackEnhancer::TrackEnhancer(const Denoiser& denoiser, Backend& backend, int threads, double limit_db,
                             ChannelMasks masks)
    : denoiser_(denoiser), backend_(backend), threads_(threads), limit_db_(limit_db), masks_(masks) {}

void TrackEnhancer::start(int rate, int channels, bool has_headroom) {
  const Framing framing = denoiser_.framing(rate);
  if (enhancer_ && framing.rate == rate_ && channels == channels_) {
    enhancer_->reset();
  } else {
    enhancer_.emplace(denoiser_, backend_, rate_ = framing.rate, channels_ = channels, threads_, masks_);
    enhancer_->set_limit(limit_db_);
  }
  pending_input_.clear();
  resampling_.reset();
  if (rate != rate_) resampling_ = {{rate, rate_, channels}, {rate_, rate, channels}};
  const int hop = resampling_ ? rate / 200 : framing.hop;
  hop_samples_ = static_cast<size_t>(hop) * channels;
  if (has_headroom) {
    limiter_.reset();
  } else {
    limiter_.emplace(rate, channels, hop);
  }
}

void TrackEnhancer::process(std::span<const float> input, std::vector<float>& output, std::vector<float>& dry) {
  pending_input_.insert(pending_input_.end(), input.begin(), input.end());
  output.clear();
  if (resampling_) {
    process_resampled(input, output);
  } else {
    enhancer_->process(input, output);
    if (input.empty()) enhancer_->finish(output);
  }
  take_first(pending_input_, output.size(), dry);
  if (dry_gain(limit_db_) == 1) {
    output = dry;  // The transforms would round the last bits.
  } else if (limiter_) {
    limiter_->process(output);
  }
}

// The share of the input that a limit keeps goes around the resamplers, or it would lose the frequencies that the
// model's rate cannot hold.
void TrackEnhancer::process_resampled(std::span<const float> input, std::vector<float>& output) {
  auto& [there, back, noisy, enhanced, ready] = *resampling_;
  const float dry = dry_gain(limit_db_);
  const bool is_last = input.empty();
  const size_t first_new = noisy.size();
  enhanced.clear();
  is_last ? there.finish(noisy) : there.process(input, noisy);
  enhancer_->process(std::span(noisy).subspan(first_new), enhanced);
  if (is_last) enhancer_->finish(enhanced);
  add_scaled(noisy, -dry, enhanced);
  noisy.erase(noisy.begin(), noisy.begin() + std::ssize(enhanced));
  back.process(enhanced, ready);
  if (is_last) {
    back.finish(ready);
    ready.resize(pending_input_.size());  // Two resamplers may round the length by a sample or so.
  }
  take_first(ready, ready.size() - (is_last ? 0 : ready.size() % hop_samples_), output);
  add_scaled(pending_input_, dry, output);
}

}  // namespace quell
