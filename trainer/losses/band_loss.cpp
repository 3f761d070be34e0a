#include "trainer/losses/band_loss.h"

#include <algorithm>
#include <tuple>

#include "trainer/team_job.h"

namespace quell {

namespace {

/// A last bin at 8 kHz or under is no treble.
int fine_bins_of(const Framing& framing) {
  const int under = framing.bins_in(BandLayout::kFineHz);
  return under >= framing.bins() - 1 ? framing.bins() : under;
}

float bark_step(const Framing& framing) {
  return static_cast<float>(framing.rate / BarkBands::kUnitHz / framing.frame);
}

Framing short_framing(Framing framing) {
  framing.hop = divide_up(framing.hop, 4);
  framing.frame = 2 * framing.hop;
  return framing;
}

std::vector<MaskPlace> all_masks(const BandLayout& layout) {
  std::vector<MaskPlace> places;
  for (int band = 0; band < layout.bands(); ++band) {
    for (int mask = 0; mask < layout.masks(); ++mask) {
      places.push_back({static_cast<int16_t>(band), static_cast<int16_t>(2 * mask),
                        static_cast<int16_t>(layout.point_masked(band, mask))});
    }
  }
  return places;
}

std::vector<MaskPlace> masks_of_bins(const BandLayout& layout) {
  std::vector<MaskPlace> places;
  for (const MaskPlace place : all_masks(layout)) {
    if (place.point >= 0) places.resize(layout.end_bin(place.point), place);
  }
  return places;
}

}  // namespace

void LossOptions::declare(Settings& settings) {
  settings.add("resynthesise", resynthesises, "take a band network's loss after overlap-add, as a listener hears it");
  settings.add("short-frame-weight", weights.short_frames, {0, 1},
               "the part of the spectrum's error that is then taken in frames a quarter as long");
  settings.add("magnitude-weight", weights.magnitude, {0, 1},
               "the part of that error that is on magnitudes; the rest is on complex values");
  settings.add("removed-speech-weight", weights.removed_speech, {0, 100},
               "the factor on that part where the magnitude is too low");
  settings.add("treble-weight", weights.treble, {0, 100}, "the factor on the spectrum's mean error above 8 kHz");
  settings.add("compression-floor", weights.compression_floor, {0, 1},
               "this much of a clean bin's power is added before compression, which steadies the gradient");
  settings.add("timbre-weight", weights.perceptual, {0, 100},
               "the factor on the perceptual error, in each frame's loudness by Bark bands");
  settings.add("added-sound-weight", weights.added_sound, {0, 100}, "within that error, the extra for added sound");
  settings.add("envelope-weight", weights.envelope, {0, 100},
               "the factor on the error in each band's course over time");
  settings.add("snr-weight", weights.snr, {0, 100}, "the factor on the logarithm of the error's power");
  settings.add("root-loss", takes_root, "take the square root of each clip's loss, so that faint noise counts");
}

BandLoss::Resolution::Resolution(TrainingBackend& backend, const Framing& frames, int clips, int samples)
    : framing(frames),
      shape{clips, static_cast<int>(frames.frame_count(samples))},
      stft(backend, frames),
      clean(backend, shape.all_frames(), 2 * frames.bins()),
      estimate(backend, shape.all_frames(), 2 * frames.bins()),
      frame_losses(backend, shape.all_frames()) {}

BandLoss::BandLoss(TrainingBackend& backend, const Framing& framing, const BandLayout& layout, int clips, int samples,
                   const LossOptions& options)
    : backend_(backend),
      layout_(layout),
      options_(options),
      own_(backend, framing, clips, samples),
      samples_(backend, options.resynthesises ? clips : 0, samples),
      masks_of_bins_(backend, masks_of_bins(layout)),
      hop_powers_(backend, 2 * clips * divide_up(samples, framing.hop)),
      clip_powers_(backend, 2 * clips),
      clip_factors_(backend, clips),
      measures_(backend.allocate(own_.shape.all_frames() * sizeof(FrameMeasures))) {
  if (options.resynthesises && options.weights.short_frames > 0) {
    short_.emplace(backend, short_framing(framing), clips, samples);
  }
  const int hops = divide_up(samples, framing.hop);
  std::vector<Segment> hops_of_clips(clips);
  for (int clip = 0; clip < clips; ++clip) hops_of_clips[clip] = {clip * hops, hops};
  clips_ = Buffer<Segment>(backend, hops_of_clips);

  std::vector<MaskPlace> masks = all_masks(layout);
  const auto is_pooled = [&](MaskPlace place) {
    return place.point >= 0 && layout.end_bin(place.point) > layout.first_bin(place.point) + 1;
  };
  std::ranges::sort(masks, {}, [&](MaskPlace place) { return std::tuple(is_pooled(place), place.band, place.col); });
  plain_masks_ = static_cast<int>(std::ssize(masks) - std::ranges::count_if(masks, is_pooled));
  masks_ = Buffer<MaskPlace>(backend, masks);

  std::vector<int16_t> bands(fine_bins_of(framing));
  for (int bin = 0; int16_t& band : bands)
    band = static_cast<int16_t>(BarkBands::band_at(1.0 * bark_step(framing) * bin++));
  std::vector<int16_t> edges(kBarkBands + 1);
  for (int band = 0; int16_t& edge : edges)
    edge = static_cast<int16_t>(std::ranges::lower_bound(bands, band++) - bands.begin());
  bark_bands_ = Buffer<int16_t>(backend, bands);
  bark_edges_ = Buffer<int16_t>(backend, edges);
}

void BandLoss::take_targets(const Batch& batch) const {
  backend_.run({HopPowers{batch.input, batch.target, own_.framing.hop, hop_powers_.data()}});
  backend_.segment_means(hop_powers_.data(), 2, clips_.span(), clip_powers_.data());
  own_.stft.analyse(batch.target, own_.clean);
  if (short_) short_->stft.analyse(batch.target, short_->clean);
}

SpectrumPair BandLoss::pair_at(const Resolution& resolution, float part) const {
  const Framing& framing = resolution.framing;
  const double fine_part = std::min(2.0 * BandLayout::kFineHz / framing.rate, 1.0);
  return {resolution.shape,
          options_.weights,
          fine_bins_of(framing),
          static_cast<float>(std::sqrt(2 * fine_part / framing.frame)),
          part,
          clip_powers_.data(),
          resolution.clean,
          resolution.estimate,
          resolution.frame_losses.data()};
}

void BandLoss::forward(TensorView output, TensorView noisy, float* losses) const {
  backend_.run({ApplyMasks{{layout_, output, noisy}, masks_of_bins_.data(), own_.estimate}});
  const float short_part = short_ ? options_.weights.short_frames : 0;
  if (options_.resynthesises) {
    own_.stft.synthesise(own_.estimate, samples_);
    if (short_) {
      backend_.aside([&] {
        short_->stft.analyse(samples_, short_->estimate);
        backend_.run({ShortFrameGradients{pair_at(*short_, short_part)}});
      });
    }
    own_.stft.analyse(samples_, own_.estimate);
  }
  const FramePairs pairs{pair_at(own_, 1 - short_part),
                         {bark_edges_.data(), bark_bands_.data(), bark_step(own_.framing)},
                         static_cast<FrameMeasures*>(measures_.get())};
  backend_.run({MeasureFrames{pairs}});
  backend_.run({FrameGradients{pairs}});
  backend_.join();
  backend_.run(
      {ClipLosses{own_.shape.clips, own_.shape.frames, short_ ? short_->shape.frames : 0, own_.frame_losses.data(),
                  short_ ? short_->frame_losses.data() : nullptr, options_.takes_root, losses, clip_factors_.data()}});
}

void BandLoss::backward(TensorView output, TensorView noisy, TensorView by_output) const {
  if (options_.resynthesises) {
    own_.stft.analyse_backward(own_.estimate, samples_, false);
    if (short_) short_->stft.analyse_backward(short_->estimate, samples_, true);
    own_.stft.synthesise_backward(samples_, own_.estimate);
  }
  backend_.run({MaskGradients{{layout_, output, noisy},
                              masks_.data(),
                              plain_masks_,
                              own_.estimate,
                              clip_factors_.data(),
                              own_.shape.frames,
                              by_output}});
}

}  // namespace quell
