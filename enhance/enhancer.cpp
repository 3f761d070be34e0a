#include "enhance/enhancer.h"

#include <algorithm>
#include <utility>

namespace quell {

Enhancer::Enhancer(const Denoiser& denoiser, Backend& backend, int rate, int channels, SpectrumListener listener)
    : framing_(denoiser.framing(rate)),
      channels_(channels),
      listener_(std::move(listener)),
      estimator_(denoiser.start_stream(backend, rate, channels)),
      hop_in_(channels, framing_.hop),
      hop_out_(channels, framing_.hop),
      log_powers_(framing_.bins()),
      position_out_(-framing_.overlap()) {
  for (int channel = 0; channel < channels; ++channel) {
    analysers_.emplace_back(framing_);
    synthesisers_.emplace_back(framing_);
  }
}

void Enhancer::process(std::span<const float> input, std::vector<float>& output) {
  const size_t first_new = waiting_.size();
  auto filled = static_cast<int>(samples_in_ % framing_.hop);
  for (; !input.empty(); input = input.subspan(channels_), ++samples_in_) {
    for (int channel = 0; channel < channels_; ++channel) hop_in_(channel, filled) = input[channel];
    if (++filled < framing_.hop) continue;
    analyse_hop();
    filled = 0;
  }
  if (waiting_.size() > first_new) enhance_waiting_frames(first_new, false, output);
}

void Enhancer::finish(std::vector<float>& output) {
  const size_t first_new = waiting_.size();
  while (frames_in_ < framing_.frame_count(samples_in_)) analyse_hop();
  enhance_waiting_frames(first_new, true, output);
}

void Enhancer::analyse_hop() {
  for (int channel = 0; channel < channels_; ++channel) {
    waiting_.resize(waiting_.size() + framing_.bins());
    analysers_[channel].analyse(hop_in_.row(channel), std::span(waiting_).last(framing_.bins()));
  }
  std::ranges::fill(hop_in_.values(), 0.0F);  // The stream's last hops are not filled.
  ++frames_in_;
}

void Enhancer::enhance_waiting_frames(size_t first_new, bool is_last, std::vector<float>& output) {
  gains_.clear();
  estimator_->push(std::span(waiting_).subspan(first_new), is_last, gains_);
  const size_t bins = framing_.bins();
  for (size_t first = 0; first < gains_.size(); first += bins) {
    const auto spectra = std::span(waiting_).subspan(first * channels_, channels_ * bins);
    for (int channel = 0; channel < channels_; ++channel) {
      for (size_t bin = 0; bin < bins; ++bin) spectra[channel * bins + bin] *= gains_[first + bin];
    }
    synthesise_frame(spectra, output);
  }
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(gains_) * channels_);
}

void Enhancer::synthesise_frame(std::span<Complex> spectra, std::vector<float>& output) {
  if (listener_) {
    mean_log_power(spectra, log_powers_);
    listener_(log_powers_);
  }
  for (int channel = 0; channel < channels_; ++channel) {
    synthesisers_[channel].synthesise(spectra.subspan(channel * framing_.bins(), framing_.bins()),
                                      hop_out_.row(channel));
  }
  const auto within_hop = [&](int64_t position) {
    return static_cast<int>(std::clamp<int64_t>(position - position_out_, 0, framing_.hop));
  };
  for (int i = within_hop(0), end = within_hop(samples_in_); i < end; ++i) {
    for (int channel = 0; channel < channels_; ++channel) output.push_back(hop_out_(channel, i));
  }
  position_out_ += framing_.hop;
}

}  // namespace quell
