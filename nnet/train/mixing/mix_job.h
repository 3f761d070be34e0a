#pragma once

#include "nnet/band/features.h"
#include "nnet/dense_config.h"
#include "nnet/train/mixing/mix_plan.h"

namespace quell {

/// Rooms are applied by overlap-save. A response is cut into blocks of this many samples, and each is kept as the
/// spectrum of twice that length, divided by that length.
inline constexpr int kRoomBlock = 512;
inline constexpr int kRoomBins = kRoomBlock + 1;

/// Makes a batch of noisy and clean spectra from its plans. A clip is framed as the start of a stream is. All pointers
/// are into the device's memory.
struct MixJob {
  ClipShape shape;
  int frame = 0, hop = 0;
  const MixPlan* plans = nullptr;  ///< One for each clip of each of `batches` batches.
  int64_t batches = 1;
  const int64_t* step = nullptr;  ///< Picks the batch, going round.

  const int16_t* pool = nullptr;
  const Bin* rooms = nullptr;  ///< Null if no track has a room.
  const Interpolation* interpolation = nullptr;
  const float* window = nullptr;
  const Bin* roots = nullptr;       ///< exp(-2 pi i k / frame) for each k below `frame`.
  const Bin* room_roots = nullptr;  ///< The same for 2 * kRoomBlock.

  // Scratch for each track of each clip.
  float* track_samples = nullptr;  ///< `samples()` each.
  Bin* room_spectra = nullptr;     ///< `room_blocks()` rows of kRoomBins each.
  TensorView track_spectra;        ///< A row for each frame.
  float* track_powers = nullptr;   ///< One for each frame.

  TensorView noisy, clean;

  QUELL_HOST_DEVICE int bins() const { return frame / 2 + 1; }
  QUELL_HOST_DEVICE int samples() const { return shape.frames * hop; }
  QUELL_HOST_DEVICE int room_blocks() const { return divide_up(samples(), kRoomBlock); }
  QUELL_HOST_DEVICE const MixPlan& plan_of(int clip) const { return plans[*step % batches * shape.clips + clip]; }

  void require_shapes() const {
    require_shape(noisy, shape.all_frames(), 2 * bins(), "a batch of noisy spectra");
    require_shape(clean, shape.all_frames(), 2 * bins(), "a batch of clean spectra");
  }
};

/// Turns pairs of spectra into a dense network's frames and targets, as `DenseCoding` does on the host.
struct FrameCodingJob {
  /// A Normaliser on the device.
  struct Scaling {
    const float* mean = nullptr;
    const float* scale = nullptr;

    QUELL_HOST_DEVICE float operator()(float value, int bin) const { return (value - mean[bin]) * scale[bin]; }
  };

  TensorView noisy, clean;
  DenseTarget target = DenseTarget::mask;
  Scaling input;
  Scaling output;           ///< Only for a spectrum target.
  float* inputs = nullptr;  ///< Unpadded rows, as are the targets.
  float* targets = nullptr;

  QUELL_HOST_DEVICE int bins() const { return noisy.cols / 2; }

  QUELL_HOST_DEVICE void code(int frame, int bin) const {
    const float heard = log_power(bins_of(noisy, frame)[bin].power());
    const float wanted = log_power(bins_of(clean, frame)[bin].power());
    const int64_t at = int64_t{frame} * bins() + bin;
    inputs[at] = input(heard, bin);
    if (target == DenseTarget::ratio_mask) {
      targets[at] = ratio_mask(wanted, log_power((bins_of(noisy, frame)[bin] - bins_of(clean, frame)[bin]).power()));
    } else {
      targets[at] = target == DenseTarget::spectrum ? output(wanted, bin) : magnitude_mask(heard, wanted);
    }
  }
};

}  // namespace quell
