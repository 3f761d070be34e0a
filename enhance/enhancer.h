#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "enhance/denoiser.h"
#include "enhance/speech_detector.h"
#include "features/stft.h"

namespace quell {

/// The most that is removed unless the user says otherwise: by the command line, the library and an ONNX graph alike.
inline constexpr double kDefaultLimitDb = std::numeric_limits<double>::infinity();

/// The factor on the input in the mix of dry and enhanced sound that removes at most `limit_db`.
float dry_gain(double limit_db);

enum class ChannelMasks {
  separate,  ///< Each channel gets its own, so that a noisy microphone does no harm to a clean one.
  linked,    ///< All get that of their mean power.
};

/// Enhances one stream of interleaved samples at a rate that the denoiser takes, in memory that does not grow with its
/// length. The output lines up with the input sample for sample, and does not depend on the sizes of the blocks or on
/// the number of threads. With one thread on the CPU, it neither allocates nor locks once it is made.
class Enhancer {
 public:
  /// Is shown the enhanced log power spectrum of each frame.
  using SpectrumListener = std::function<void(std::span<const float>)>;
  /// Is told the probability of speech in each frame, which the limit does not change.
  using SpeechListener = std::function<void(float)>;

  /// `threads` share the transforms of large blocks. Throws an Error if the denoiser does not take the rate.
  Enhancer(const Denoiser& denoiser, Backend& backend, int rate, int channels, int threads = 1,
           ChannelMasks masks = ChannelMasks::separate);

  const Framing& framing() const { return framing_; }
  /// The longest that a sample waits before it comes out, in samples of one channel.
  int delay() const { return delay_; }
  /// How many samples, over all channels, it works on at once. Larger blocks are no faster.
  size_t block_size() const { return static_cast<size_t>(block_frames_) * framing_.hop * channels_; }

  /// Removes at most this many decibels from the next frame on; infinity is no limit. Any thread may call it.
  void set_limit(double limit_db) { dry_gain_ = dry_gain(limit_db); }
  void set_listener(SpectrumListener listener) { listener_ = std::move(listener); }
  void set_speech_listener(SpeechListener listener) { speech_listener_ = std::move(listener); }

  /// Appends to `output` the samples that `input` completes: at most `delay` more for each channel than it has.
  /// Samples that are not finite count as zeros.
  void process(std::span<const float> input, std::vector<float>& output);
  /// Ends the stream and appends the rest, so that as many samples have come out as went in.
  void finish(std::vector<float>& output);
  /// Forgets the stream, finished or not, and starts another. The limit stays.
  void reset();

 private:
  using FrameTask = FunctionRef<void(FrameTransform&, int)>;

  void for_each_frame(int frames, FrameTask task);
  std::span<Complex> waiting_spectrum(size_t frame, int channel);
  std::span<const Complex> gains_of(size_t frame, int channel) const;
  /// Frames before the block's first have negative numbers.
  std::span<float> synthesised(int frame, int channel);
  /// Those of the frames that overlap this one, over all channels.
  std::span<float> earlier_samples(int frame);
  void take_samples(std::span<const float> input);
  void enhance_frames(int frames, bool is_last, std::vector<float>& output);
  std::span<const Complex> input_for(int estimator, size_t first_frame, int frames);
  void synthesise_frames(size_t first, int count);
  void overlap_add(int frames, std::vector<float>& output);

  Framing framing_;
  int channels_;
  int delay_;
  std::atomic<float> dry_gain_ = 0;
  SpectrumListener listener_;
  SpeechListener speech_listener_;
  SpeechDetector detector_{framing_};
  GainEstimators estimators_;  ///< One for each channel, or one for all.
  int block_frames_;
  ThreadPool pool_;
  std::vector<FrameTransform> transforms_;  ///< One for each thread.

  Matrix noisy_;                             ///< For each channel, the samples from the start of the next frame on.
  int filled_ = 0;                           ///< How many of those have come.
  std::vector<Complex> waiting_;             ///< The spectra whose gains have not come yet.
  std::vector<Complex> estimator_input_;     ///< The new ones as an estimator takes them.
  std::vector<std::vector<Complex>> gains_;  ///< From each estimator, for the first of the waiting frames.
  std::vector<float> log_powers_;
  int earlier_frames_;  ///< How many overlap a frame's first hop.
  Matrix synthesised_;  ///< That many frames and then those of a block, channel by channel.
  int64_t samples_in_ = 0;
  int64_t position_out_ = 0;  ///< Where in the stream the next synthesised hop starts; before its start at first.
};

}  // namespace quell
