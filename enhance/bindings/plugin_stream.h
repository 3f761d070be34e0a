#pragma once

#include <array>
#include <optional>

#include "enhance/bindings/handles.h"

namespace quell {

/// A stream as a plug-in's host drives it, with a buffer for each input and output. Only `open` allocates.
class PluginStream {
 public:
  static constexpr size_t kMostChannels = 2;
  /// The top of a host's control for the limit. No ear tells it from none.
  static constexpr float kMostLimitDb = 100;

  /// A port holds only a number, so a model file is named by the environment's `model_variable`. A host learns only
  /// that a plug-in has failed, so the cause goes to standard error.
  static std::optional<PluginStream> open(const char* model_variable, double rate, size_t channels);

  /// `index` counts the inputs and then the outputs. An input and an output may share a buffer.
  void connect(size_t index, float* samples) { buffers_[index] = samples; }
  /// In frames.
  float latency() const { return static_cast<float>(quell_stream_delay(stream_.get())); }
  void set_limit(float decibels);
  void reset() { quell_stream_reset(stream_.get()); }
  void run(size_t frames);

 private:
  PluginStream(StreamHandle stream, size_t channels) : stream_(std::move(stream)), channels_(channels) {}

  StreamHandle stream_;
  size_t channels_;
  std::array<float*, 2 * kMostChannels> buffers_{};
};

}  // namespace quell
