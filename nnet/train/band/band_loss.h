#pragma once

#include "base/settings.h"
#include "nnet/buffer.h"
#include "nnet/tensor.h"
#include "nnet/train/learner.h"

namespace quell {

struct LossOptions {
  LossWeights weights;
  bool resynthesises = false;

  void declare(Settings& settings);
};

/// Judges a band network's output: masks the noisy spectra, resynthesises what they miss if asked, and takes the
/// SpectrumLoss of that.
class BandLoss {
 public:
  BandLoss(TrainingBackend& backend, BandLayout layout, ClipShape shape, const LossOptions& options);

  /// Comes before `judge`, and may overlap the forward pass.
  void hear_clean(TensorView clean) const;
  /// `losses` gets each clip's, and `error` the derivative of their mean by `output`.
  void judge(TensorView output, const Batch& batch, const float* noisy_powers, float* losses, TensorView error) const;

 private:
  TrainingBackend& backend_;
  BandLayout layout_;
  ClipShape shape_;
  LossOptions options_;
  Tensor misses_, resynthesised_;
  Buffer<float> window_;
  Buffer<Bin> roots_;
  Buffer<float> clean_powers_, frame_losses_;
  Buffer<FrameMeasures> measures_;
  Buffer<Segment> clips_;
};

}  // namespace quell
