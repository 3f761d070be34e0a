#include "enhance/bindings/plugin_stream.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>

namespace quell {

std::optional<PluginStream> PluginStream::open(const char* model_variable, double rate, size_t channels) {
  const char* const choice = std::getenv(model_variable);
  QuellModel* opened = nullptr;
  QuellStatus status = quell_model_named(choice != nullptr ? choice : "live", &opened);
  if (status == QUELL_ERROR_ARGUMENT) status = quell_model_from_file(choice, &opened);
  const ModelHandle model(opened);
  // The library judges the rate, once it fits an int. fmax turns NaN into 0.
  const auto hertz = static_cast<int>(std::round(std::fmin(std::fmax(rate, 0), std::numeric_limits<int>::max())));
  QuellStream* stream = nullptr;
  if (status == QUELL_OK) status = quell_stream_new(model.get(), hertz, static_cast<int>(channels), &stream);
  if (status == QUELL_OK) return PluginStream(StreamHandle(stream), channels);
  std::fprintf(stderr, "quell: %s\n", quell_last_error());
  return std::nullopt;
}

void PluginStream::set_limit(float decibels) { quell_stream_set_limit(stream_.get(), std::max(0.0F, decibels)); }

void PluginStream::run(size_t frames) {
  constexpr size_t kFramesInPart = 1024;
  float* const* const inputs = buffers_.data();
  float* const* const outputs = inputs + channels_;
  std::array<float, kFramesInPart * kMostChannels> part;
  for (size_t start = 0; start < frames; start += kFramesInPart) {
    const size_t count = std::min(frames - start, kFramesInPart);
    for (size_t i = 0; i < count * channels_; ++i) part[i] = inputs[i % channels_][start + i / channels_];
    quell_stream_process(stream_.get(), part.data(), part.data(), count);
    for (size_t i = 0; i < count * channels_; ++i) outputs[i % channels_][start + i / channels_] = part[i];
  }
}

}  // namespace quell
