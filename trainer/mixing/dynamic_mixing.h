#pragma once

#include "trainer/mixing/mixer.h"
#include "trainer/mixing/mixer_options.h"

namespace quell {

/// Recordings end to end among the samples of the mixer's pool, with at least `shortest_tape` of them.
class Tape {
 public:
  explicit Tape(Segment span) : span_(span) {}

  /// Draws favour some of it by its `weight` for each sample. Without any, all of it is as likely.
  void weigh(Segment stretch, double weight);
  /// Where a cut of `length` samples starts.
  int64_t draw(Random& random, int64_t length) const;

 private:
  Segment span_;
  std::vector<Segment> stretches_;
  std::vector<double> weights_so_far_;
};

/// What one clip is cut from.
struct ClipOrigin {
  const Tape& speech;
  const Tape& noise;
  int64_t number = 0;  ///< Among all clips of the run.
};

/// What mixtures are made of, at one rate.
struct Recordings {
  int64_t samples = 0;  ///< The room for them at the start of the mixer's pool, which the caller fills.
  std::function<ClipOrigin(int64_t step, int clip)> origin_of;
  std::vector<Take> rooms;  ///< From `aligned_response`; there may be none.
};

int64_t shortest_tape(const MixerOptions& options, int clip_samples);

/// A mixer whose every clip is drawn anew, from the seed and the clip's origin.
Mixer make_dynamic_mixer(TrainingBackend& backend, const Framing& framing, int clips, int samples,
                         const Recordings& recordings, const MixerOptions& options, uint64_t seed);

}  // namespace quell
