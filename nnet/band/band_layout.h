#pragma once

#include <cstdint>
#include <span>

#include "features/band_formulas.h"
#include "features/framing.h"
#include "nnet/window.h"

namespace quell {

/// A band sees this many points around its middle, and owns no more.
inline constexpr int kPointsSeen = 16;
/// The features of the points that a band sees, one plane after the other.
inline constexpr int kBandInputs = kFeaturePlanes * kPointsSeen;

/// Shares a spectrum out among bands. Each bin under 8 kHz is a fine point of its own; above, the bins of 250 Hz make
/// one point. A band owns a run of points and predicts their masks. The last bin takes the mask of the one before.
class BandLayout {
 public:
  static constexpr int kMostBands = 128;
  static constexpr int kMostPoints = kMostBands * kPointsSeen + 1;
  static constexpr int kFineHz = 8000;

  /// Of a spectrum, without bands yet.
  explicit BandLayout(const Framing& framing);
  /// With `centres_edges`, the bands at either end see past the spectrum, and the last bin if it is next to a fine
  /// point; else they see the points that there are. Throws a UsageError unless the sizes cover the points.
  BandLayout(const Framing& framing, std::span<const int> sizes, bool centres_edges);

  QUELL_HOST_DEVICE int bins() const { return bins_; }
  QUELL_HOST_DEVICE int bands() const { return bands_; }
  QUELL_HOST_DEVICE int points() const { return points_; }
  QUELL_HOST_DEVICE int fine_points() const { return fine_; }
  QUELL_HOST_DEVICE int points_seen() const { return points_ + extra_seen(); }
  QUELL_HOST_DEVICE int fine_points_seen() const { return fine_ + extra_seen(); }

  QUELL_HOST_DEVICE int first_bin(int point) const {
    const int bin = point < fine_ ? point : fine_ + (point - fine_) * pool_;
    return bin < bins_ - 1 ? bin : bins_ - 1;
  }
  /// One past the bins that take its mask.
  QUELL_HOST_DEVICE int end_bin(int point) const { return point + 1 < points_ ? first_bin(point + 1) : bins_; }

  /// The mean power of a point's bins.
  QUELL_HOST_DEVICE float power_at(const Bin* spectrum, int point) const {
    if (point < fine_points_seen()) return spectrum[point].power();
    float sum = 0;
    for (int bin = first_bin(point); bin < first_bin(point + 1); ++bin) sum += spectrum[bin].power();
    return sum / static_cast<float>(first_bin(point + 1) - first_bin(point));
  }

  QUELL_HOST_DEVICE int first_seen(int band) const { return window_start(band, kPointsSeen); }

  /// Every band predicts as many masks as the widest needs, around its middle. Only those of its own points are used.
  QUELL_HOST_DEVICE int masks() const { return masks_; }
  QUELL_HOST_DEVICE int outputs() const { return 2 * masks_; }
  /// The point that one of a band's masks is for; negative if it is not used.
  QUELL_HOST_DEVICE int point_masked(int band, int mask) const {
    const int point = window_start(band, masks_) + mask;
    return point >= first_point_[band] && point < first_point_[band + 1] ? point : -1;
  }
  /// Only fine points have their phase turned.
  QUELL_HOST_DEVICE ComplexMask mask_at(int point, const float* outputs) const {
    return point < fine_ ? ComplexMask(outputs[0], outputs[1]) : ComplexMask(outputs[0]);
  }

 private:
  QUELL_HOST_DEVICE int extra_seen() const { return centres_edges_ && fine_ == points_ ? 1 : 0; }

  QUELL_HOST_DEVICE int window_start(int band, int length) const {
    const int start = (first_point_[band] + first_point_[band + 1]) / 2 - length / 2;
    if (centres_edges_ || (start >= 0 && start + length <= points_)) return start;
    return start < 0 ? 0 : points_ - length;
  }

  int bins_, fine_, pool_, points_;
  int bands_ = 0, masks_ = 0;
  bool centres_edges_ = false;
  int16_t first_point_[kMostBands + 1] = {};
};

}  // namespace quell
