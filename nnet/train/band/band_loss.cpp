#include "nnet/train/band/band_loss.h"

#include "features/framing.h"
#include "nnet/train/roots_of_unity.h"

namespace quell {
namespace {

std::vector<Segment> frames_of_clips(ClipShape shape) {
  std::vector<Segment> clips(shape.clips);
  for (int clip = 0; clip < shape.clips; ++clip) clips[clip] = {clip * shape.frames, shape.frames};
  return clips;
}

}  // namespace

void LossOptions::declare(Settings& settings) {
  settings.add("resynthesise", resynthesises, "take a band network's loss after overlap-add, as a listener hears it");
  settings.add("magnitude-weight", weights.magnitude, {0, 1},
               "the share of that loss that is on magnitudes; the rest is on complex values");
  settings.add("removed-speech-weight", weights.removed_speech, {0, 100},
               "the factor on that loss where the magnitude is too low");
  settings.add("timbre-weight", weights.timbre, {0, 100},
               "the factor on the error in each frame's loudness by Bark bands");
  settings.add("added-sound-weight", weights.added_sound, {0, 100}, "within that error, the extra for added sound");
  settings.add("envelope-weight", weights.envelope, {0, 100},
               "the factor on the error in each band's course over time");
  settings.add("snr-weight", weights.snr, {0, 100}, "the factor on the logarithm of the error's power");
}

BandLoss::BandLoss(TrainingBackend& backend, BandLayout layout, ClipShape shape, const LossOptions& options)
    : backend_(backend),
      layout_(layout),
      shape_(shape),
      options_(options),
      misses_(backend, shape.all_frames(), 2 * kBandBins),
      resynthesised_(backend, options.resynthesises ? shape.all_frames() : 0, 2 * kBandBins),
      window_(backend, Framing::standard(kBandRate, WindowShape::sqrt_hann).analysis_window()),
      roots_(backend, roots_of_unity(Resynthesis::kFrame)),
      clean_powers_(backend, shape.all_frames()),
      frame_losses_(backend, shape.all_frames()),
      measures_(backend, shape.all_frames()),
      clips_(backend, frames_of_clips(shape)) {}

void BandLoss::hear_clean(TensorView clean) const { backend_.frame_powers(clean, clean_powers_.data()); }

// The misses are resynthesised rather than the estimate, since overlap-add fades a clip's two ends.
void BandLoss::judge(TensorView output, const Batch& batch, const float* noisy_powers, float* losses,
                     TensorView error) const {
  const Masking masking{layout_, output, batch.input, batch.target};
  const TensorView judged = options_.resynthesises ? resynthesised_ : misses_;
  backend_.find_misses(masking, misses_);
  if (options_.resynthesises) backend_.resynthesise({shape_, window_.data(), roots_.data(), misses_, judged});
  backend_.spectrum_loss({shape_, options_.weights, batch.target, judged, noisy_powers, clean_powers_.data(),
                          measures_.data(), frame_losses_.data()});
  if (options_.resynthesises) backend_.resynthesise({shape_, window_.data(), roots_.data(), judged, misses_, true});
  backend_.misses_backward(masking, misses_, error);
  backend_.segment_means(frame_losses_.data(), 1, clips_.span(), losses);
}

}  // namespace quell
