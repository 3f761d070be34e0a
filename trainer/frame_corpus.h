#pragma once

#include <vector>

#include "nnet/buffer.h"
#include "nnet/train/learner.h"

namespace quell {

/// The dense network's input frames and targets on the device, utterance after utterance.
class FrameCorpus {
 public:
  FrameCorpus(Backend& backend, const WindowLayout& layout, int target_size, std::span<const int64_t> lengths);

  /// Where each utterance's frames are.
  const std::vector<Segment>& utterances() const { return utterances_; }
  /// The window around every frame, in order.
  std::vector<Window> all_windows() const;

  void upload(Backend& backend, int utterance, const Matrix& inputs, const Matrix& targets) const;
  /// Follows the uploads. An utterance's noise estimate is the mean of its first `frames` frames.
  void estimate_noise(Backend& backend, int frames) const;

  /// `windows` holds whole batches, and `*step` picks one, going round. A batch may have no target.
  void gather(TrainingBackend& backend, std::span<const Window> windows, const int64_t* step, const Batch& batch) const;

 private:
  WindowLayout layout_;
  int target_size_;
  std::vector<Segment> utterances_;
  Buffer<float> inputs_, targets_, noise_estimates_;
};

}  // namespace quell
