#include "nnet/band/band_layout.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"

namespace quell {

BandLayout::BandLayout(const Framing& framing)
    : bins_(framing.bins()),
      fine_(std::min(framing.bins_in(kFineHz), bins_ - 1)),
      pool_(std::max(framing.bins_in(250), 1)),
      points_(fine_ + divide_up(bins_ - 1 - fine_, pool_)) {}

BandLayout::BandLayout(const Framing& framing, std::span<const int> sizes, bool centres_edges) : BandLayout(framing) {
  if (fine_ < kPointsSeen) {
    throw UsageError("a frame of {} samples at {} Hz is too short for a band network", framing.frame, framing.rate);
  }
  if (sizes.size() > kMostBands) {
    throw UsageError("a frame of {} samples at {} Hz would have {} bands, and {} are the most; lower frame",
                     framing.frame, framing.rate, sizes.size(), kMostBands);
  }
  if (const int covered = std::reduce(sizes.begin(), sizes.end()); covered != points_) {
    throw UsageError("band-sizes add up to {}, but a frame of {} samples at {} Hz has {} points", covered,
                     framing.frame, framing.rate, points_);
  }
  centres_edges_ = centres_edges;
  masks_ = std::ranges::max(sizes);
  for (const int size : sizes) {
    first_point_[bands_ + 1] = static_cast<int16_t>(first_point_[bands_] + size);
    ++bands_;
  }
}

}  // namespace quell
