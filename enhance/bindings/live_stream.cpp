#include "enhance/bindings/live_stream.h"

#include <algorithm>

namespace quell {

LiveStream::LiveStream(std::shared_ptr<const Denoiser> denoiser, int rate, int channels, ChannelMasks masks)
    : denoiser_(std::move(denoiser)), enhancer_(*denoiser_, backend_, rate, channels, 1, masks), channels_(channels) {
  // At most a delay that has gone out, a delay that waits, and one block.
  enhanced_.resize(2 * delayed_samples() + enhancer_.block_size());
  enhancer_.set_speech_listener([this](float probability) { speech_probability_ = probability; });
  reset();
}

void LiveStream::process(std::span<const float> input, std::span<float> output) {
  enhancer_.set_limit(limit_db_);
  for (size_t start = 0; start < input.size(); start += enhancer_.block_size()) {
    const size_t count = std::min(input.size() - start, enhancer_.block_size());
    enhancer_.process(input.subspan(start, count), enhanced_);
    take(output.subspan(start, count));
  }
}

void LiveStream::flush(std::span<float> output) {
  enhancer_.set_limit(limit_db_);
  enhancer_.finish(enhanced_);
  take(output.first(delayed_samples()));
  reset();
}

void LiveStream::reset() {
  enhancer_.reset();
  enhanced_.assign(delayed_samples(), 0);
  taken_ = 0;
  speech_probability_ = 0;
}

void LiveStream::take(std::span<float> output) {
  std::ranges::copy(std::span(enhanced_).subspan(taken_, output.size()), output.begin());
  taken_ += output.size();
  // Moving the rest down at every call would cost tiny blocks more than the network does.
  if (taken_ < delayed_samples()) return;
  enhanced_.erase(enhanced_.begin(), enhanced_.begin() + static_cast<ptrdiff_t>(taken_));
  taken_ = 0;
}

}  // namespace quell
