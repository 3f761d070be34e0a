#pragma once

#include "nnet/band/band_config.h"
#include "nnet/band/band_features.h"
#include "nnet/buffer.h"
#include "nnet/tensor.h"

namespace quell {

/// Makes a band network's input from the spectra of `clips` streams that advance together.
class BandFrontEnd {
 public:
  BandFrontEnd(Backend& backend, const BandConfig& config, const Framing& framing, int clips, int most_frames,
               Precision precision = Precision::fp32);

  const BandLayout& layout() const { return job_.layout; }

  /// Takes the next frames of each clip. The result lasts until the next call.
  TensorView run(TensorView spectra) const;
  /// From now on it works on the streams of `leader`.
  void follow(const BandFrontEnd& leader);
  /// Starts new streams in the place of some clips.
  void forget(int first_clip, int count) const;

 private:
  Backend& backend_;
  BandFeatures job_;
  Buffer<RunningLevel> last_levels_;
  Buffer<FrameLevel> levels_;
  Tensor last_trends_, powers_, trends_, features_;
};

}  // namespace quell
