#pragma once

#include <optional>

#include "base/settings.h"
#include "nnet/tensor.h"
#include "trainer/device_stft.h"
#include "trainer/learner.h"
#include "trainer/losses/loss_weights.h"
#include "trainer/losses/masking.h"

namespace quell {

struct FrameMeasures;
struct SpectrumPair;

struct LossOptions {
  LossWeights weights;
  bool resynthesises = true;
  bool takes_root = true;

  void declare(Settings& settings);
};

/// The loss of a band network's output: masks the noisy spectra, resynthesises them if asked, and compares the result
/// with the clean clips.
class BandLoss {
 public:
  BandLoss(TrainingBackend& backend, const Framing& framing, const BandLayout& layout, int clips, int samples,
           const LossOptions& options);

  /// Comes first, and may overlap the network's forward pass.
  void take_targets(const Batch& batch) const;
  /// `losses` gets each clip's. `noisy` has the spectra that `output` masks.
  void forward(TensorView output, TensorView noisy, float* losses) const;
  /// Follows with the gradient of their mean.
  void backward(TensorView output, TensorView noisy, TensorView by_output) const;

  /// The enhanced samples between `forward` and `backward`, if it resynthesises.
  TensorView enhanced() const { return samples_; }

 private:
  /// The spectra at one length of frame.
  struct Resolution {
    Resolution(TrainingBackend& backend, const Framing& frames, int clips, int samples);

    Framing framing;
    ClipShape shape;
    DeviceStft stft;
    Tensor clean, estimate;
    Buffer<float> frame_losses;
  };

  SpectrumPair pair_at(const Resolution& resolution, float part) const;

  TrainingBackend& backend_;
  BandLayout layout_;
  LossOptions options_;
  Resolution own_;
  std::optional<Resolution> short_;
  Tensor samples_;
  Buffer<MaskPlace> masks_, masks_of_bins_;
  int plain_masks_ = 0;
  Buffer<int16_t> bark_edges_, bark_bands_;
  Buffer<Segment> clips_;
  Buffer<float> hop_powers_, clip_powers_, clip_factors_;
  DeviceMemory measures_;
};

}  // namespace quell
