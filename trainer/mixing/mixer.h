#pragma once

#include <functional>
#include <optional>

#include "nnet/tensor.h"
#include "trainer/device_stft.h"
#include "trainer/mixing/audio_pool.h"
#include "trainer/mixing/mix_stages.h"

namespace quell {

/// The plan for one clip of one step. It depends on nothing else, so a run can start at any step.
using ClipPlanner = std::function<MixPlan(int64_t step, int clip)>;

/// What a mixer has room for.
struct MixerSize {
  int clips = 1, samples = 0;
  int tracks = MixPlan::kTracks;  ///< Plans use no later ones.
  int longest_room = 0;           ///< In samples.
  bool has_recorder = false;      ///< Else the plans' recorders are passed over.
};

/// Makes batches of clips on a device. The host only sends their plans, several steps at a time; no audio passes it.
class Mixer {
 public:
  Mixer(TrainingBackend& backend, const Framing& framing, const MixerSize& size, AudioPool pool, ClipPlanner planner);

  /// Of the clips' spectra.
  ClipShape shape() const { return batch_.shape; }
  const AudioPool& pool() const { return pool_; }

  /// Sends the plans for `step`, unless the device has them. The planner is asked about no step from `end` on.
  void prepare(int64_t step, int64_t end = INT64_MAX);

  // These give the clips of the step `*step`, a counter on the device. They can be recorded.
  void mix_spectra(const int64_t* step, TensorView noisy, TensorView clean) const;
  /// Needs a framing whose window also serves for synthesis.
  void mix_samples(const int64_t* step, TensorView noisy, TensorView clean) const {
    start_samples(step);
    finish_samples(step, noisy, clean);
  }
  // Its two parts. The first has most of the work, and writes only to the mixer.
  void start_samples(const int64_t* step) const { mix_spectra(step, noisy_, clean_); }
  void finish_samples(const int64_t* step, TensorView noisy, TensorView clean) const;

 private:
  /// What convolution with room impulse responses needs.
  struct Reverberation {
    Reverberation(TrainingBackend& backend, int block, const MixerSize& size);

    int blocks, response_blocks;
    DeviceStft whole, second_half;
    Tensor responses, response_spectra, dry, wet;
  };

  MixBatch batch_at(const int64_t* step) const;
  void reverberate(const MixBatch& batch) const;

  TrainingBackend& backend_;
  int hop_;
  bool has_recorder_;
  AudioPool pool_;
  ClipPlanner planner_;
  Buffer<MixPlan> plans_;
  int64_t first_planned_ = 0, end_planned_ = 0;

  MixBatch batch_;
  DeviceStft stft_;
  std::optional<Reverberation> rooms_;
  Buffer<Interpolation> interpolation_;
  Buffer<int> is_used_, has_room_;
  Buffer<float> gains_, frame_powers_, run_energies_, step_powers_;
  Tensor samples_, filters_, spectra_, noisy_, clean_;
};

}  // namespace quell
