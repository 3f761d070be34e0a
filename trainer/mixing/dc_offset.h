#pragma once

namespace quell {

/// The DC offset to take off a recording, since nobody hears it; 0 if it is too small to matter.
inline double dc_offset(double mean, double mean_square) {
  constexpr double kLeastShare = 0.01;  // Of the power. Less moves the SNR by under 0.05 dB.
  return mean * mean > kLeastShare * mean_square ? mean : 0;
}

}  // namespace quell
