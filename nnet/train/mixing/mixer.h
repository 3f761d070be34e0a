#pragma once

#include <functional>

#include "features/framing.h"
#include "nnet/tensor.h"
#include "nnet/train/mixing/audio_pool.h"
#include "nnet/train/training_backend.h"

namespace quell {

/// The plan for one clip of one step. It depends on nothing else, so a run can start at any step.
using ClipPlanner = std::function<MixPlan(int64_t step, int clip)>;

/// Makes batches of clips on a device. The host only sends their plans, several steps at a time; no audio passes it.
class Mixer {
 public:
  Mixer(TrainingBackend& backend, const Framing& framing, ClipShape shape, AudioPool pool, ClipPlanner planner);

  ClipShape shape() const { return job_.shape; }
  const AudioPool& pool() const { return pool_; }
  /// Sends the plans for `step`, unless the device has them. The planner is asked about no step from `end` on.
  void prepare(int64_t step, int64_t end = INT64_MAX);
  /// Gives the spectra of the step `*step`, a counter on the device. This can be recorded.
  void mix(const int64_t* step, TensorView noisy, TensorView clean) const;

 private:
  TrainingBackend& backend_;
  AudioPool pool_;
  ClipPlanner planner_;
  Buffer<MixPlan> plans_;
  int64_t first_planned_ = 0, end_planned_ = 0;
  Buffer<Interpolation> interpolation_;
  Buffer<float> window_;
  Buffer<Bin> roots_, room_roots_, room_spectra_;
  Buffer<float> track_samples_, track_powers_;
  Tensor track_spectra_;
  MixJob job_;
};

}  // namespace quell
