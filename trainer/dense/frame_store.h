#pragma once

#include <vector>

#include "nnet/buffer.h"
#include "trainer/data/pool.h"
#include "trainer/learner.h"

namespace quell {

/// What a dense network's examples consist of.
struct FrameFormat {
  WindowLayout layout;
  int target_size = 0;
  int noise_frames = 0;  ///< An utterance's noise estimate is the mean of this many of its first frames.
};

/// Room on the device for a dense network's input frames and targets.
class FrameStore {
 public:
  FrameStore(Backend& backend, const FrameFormat& format, int64_t frames, int utterances);

  void upload(Backend& backend, const Place& place, const Matrix& inputs, const Matrix& targets) const;
  /// `windows` holds whole batches, and `*step` picks one, going round. A batch may have no target.
  void gather(TrainingBackend& backend, std::span<const Window> windows, const int64_t* step, const Batch& batch) const;

 private:
  FrameFormat format_;
  Buffer<float> inputs_, targets_, noise_estimates_;
};

/// The window around every frame, in order.
std::vector<Window> windows_of(std::span<const Place> utterances);

/// A store whose utterances lie end to end, and stay.
class FixedFrames : public FrameStore {
 public:
  FixedFrames(Backend& backend, const FrameFormat& format, std::span<const int64_t> lengths);

  const std::vector<Place>& utterances() const { return utterances_; }

 private:
  std::vector<Place> utterances_;
};

}  // namespace quell
