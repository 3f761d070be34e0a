#include "features/resampling/resampler.h"

#include <soxr.h>

#include "base/error.h"

namespace quell {

Resampler::Resampler(int from_rate, int to_rate, int channels) : channels_(channels), state_(nullptr, soxr_delete) {
  if (from_rate == to_rate) return;
  soxr_error_t error = nullptr;
  state_.reset(soxr_create(from_rate, to_rate, channels, &error, nullptr, nullptr, nullptr));
  if (error != nullptr) throw Error("cannot resample from {} to {} Hz: {}", from_rate, to_rate, error);
}

void Resampler::process(std::span<const float> input, std::vector<float>& output) {
  if (!state_) {
    output.insert(output.end(), input.begin(), input.end());
  } else if (!input.empty()) {
    run(input.data(), input.size() / channels_, output);
  }
}

void Resampler::finish(std::vector<float>& output) {
  if (state_) run(nullptr, 0, output);  // A null input tells soxr that the stream is over.
}

void Resampler::run(const float* input, size_t frames, std::vector<float>& output) {
  constexpr size_t kBlockFrames = 4096;
  size_t made = 0;
  do {
    const size_t start = output.size();
    output.resize(start + kBlockFrames * channels_);
    size_t taken = 0;
    const soxr_error_t error = soxr_process(state_.get(), input, frames, &taken, &output[start], kBlockFrames, &made);
    if (error != nullptr) throw Error("resampling failed: {}", error);
    output.resize(start + made * channels_);
    input += taken * channels_;
    frames -= taken;
  } while (frames > 0 || made > 0);
}

}  // namespace quell
