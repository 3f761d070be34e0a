#pragma once

#include <atomic>
#include <memory>

#include "enhance/enhancer.h"
#include "nnet/cpu/cpu_backend.h"

namespace quell {

/// An Enhancer as an audio callback needs it: every call gives as many samples as it takes, a fixed delay late. It
/// computes on the calling thread, and neither allocates nor locks once it is made.
class LiveStream {
 public:
  LiveStream(std::shared_ptr<const Denoiser> denoiser, int rate, int channels, ChannelMasks masks);

  int channels() const { return channels_; }
  /// In samples of one channel.
  int delay() const { return enhancer_.delay(); }

  // Any thread may call these three.
  /// In the latest frame that has been enhanced.
  float speech_probability() const { return speech_probability_; }
  double limit() const { return limit_db_; }
  void set_limit(double limit_db) { limit_db_ = limit_db; }

  /// `output` has the size of `input`, and may be the same samples.
  void process(std::span<const float> input, std::span<float> output);
  /// Ends the stream, writes the last `delay` samples of each channel, and resets.
  void flush(std::span<float> output);
  void reset();

 private:
  size_t delayed_samples() const { return static_cast<size_t>(delay()) * channels_; }
  void take(std::span<float> output);

  std::shared_ptr<const Denoiser> denoiser_;
  CpuBackend backend_{1};
  Enhancer enhancer_;
  int channels_;
  std::atomic<double> limit_db_ = kDefaultLimitDb;
  std::atomic<float> speech_probability_ = 0;
  std::vector<float> enhanced_;
  size_t taken_ = 0;  ///< How many of those have gone out.
};

}  // namespace quell
