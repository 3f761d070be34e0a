#pragma once

#include "nnet/band/halves.h"

namespace quell {

inline constexpr int kBandBins = 257;
/// A band sees this many bins around its middle.
inline constexpr int kBinsSeen = 16;

enum class BandSpacing {
  even,    ///< Each band owns 8 bins.
  graded,  ///< From 2 bins to 16, so that most of the work goes where speech and hearing have most detail.
};

/// Where in the network's output a bin's ComplexMask starts.
struct MaskPlace {
  int row, col;
};

/// Shares the spectrum out among the bands. The last bin belongs to none, and takes the mask of the one before.
class BandLayout {
 public:
  constexpr explicit BandLayout(BandSpacing spacing = BandSpacing::even) {
    if (spacing == BandSpacing::even) return;
    first_of_4_ = 8;
    first_of_8_ = 18;
    first_of_16_ = 21;
  }

  QUELL_HOST_DEVICE int first_bin(int band) const {
    const auto since = [band](int first) { return band > first ? band - first : 0; };
    return 2 * band + 2 * since(first_of_4_) + 4 * since(first_of_8_) + 8 * since(first_of_16_);
  }

  QUELL_HOST_DEVICE int band_of(int bin) const {
    if (bin < first_bin(first_of_4_)) return bin / 2;
    if (bin < first_bin(first_of_8_)) return first_of_4_ + (bin - first_bin(first_of_4_)) / 4;
    if (bin < first_bin(first_of_16_)) return first_of_8_ + (bin - first_bin(first_of_8_)) / 8;
    return first_of_16_ + (bin - first_bin(first_of_16_)) / 16;
  }

  /// Bins outside the spectrum have features of zero.
  QUELL_HOST_DEVICE int first_bin_seen(int band) const { return middle(band) - kBinsSeen / 2; }

  /// Every band predicts as many masks as the widest needs, around its middle. Only those of its own bins are used.
  QUELL_HOST_DEVICE int masks() const { return first_of_16_ < kBands ? 16 : 8; }
  QUELL_HOST_DEVICE int outputs() const { return 2 * masks(); }
  QUELL_HOST_DEVICE int first_bin_masked(int band) const { return middle(band) - masks() / 2; }

  QUELL_HOST_DEVICE MaskPlace mask_of(int frame, int bin) const {
    if (bin == kBandBins - 1) --bin;
    const int band = band_of(bin);
    return {frame * kBands + band, 2 * (bin - first_bin_masked(band))};
  }

 private:
  QUELL_HOST_DEVICE int middle(int band) const { return (first_bin(band) + first_bin(band + 1)) / 2; }

  // Bands own 2 bins, and from these on 4, 8 and 16.
  int first_of_4_ = 0;
  int first_of_8_ = 0;
  int first_of_16_ = kBands;
};

}  // namespace quell
