#pragma once

#include "base/matrix.h"
#include "features/framing.h"

namespace quell {

/// Mel-frequency cepstral coefficients of log power spectra: `count` triangular filters from 0 Hz to half the rate,
/// the logarithm of their powers, and an orthonormal DCT-II that keeps them all.
class MelCepstrum {
 public:
  MelCepstrum(const Framing& framing, int count);

  /// One row of coefficients for each frame.
  Matrix of(const Matrix& log_powers) const;

 private:
  Matrix filters_;  ///< Filters by bins.
  Matrix cosines_;  ///< Coefficients by filters.
};

}  // namespace quell
