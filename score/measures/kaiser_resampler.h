#pragma once

#include <cstdint>

#include "base/matrix.h"
#include "io/sample_store.h"

namespace quell {

/// Resamples with the filter that STOI is usually computed with: a sinc under a Kaiser window, with 60 dB of
/// rejection and a transition of a tenth of the cut-off. Any other moves frames across STOI's threshold of silence,
/// and so changes the scores of single files.
class KaiserResampler {
 public:
  KaiserResampler(int from_rate, int to_rate);

  SampleStore resample(const SampleStore& samples) const;

 private:
  int64_t up_, down_;
  int reach_ = 0;  // The input samples that the filter covers on each side.
  Matrix taps_;    // A row for each of the `up_` places that an output can have between two inputs.
};

}  // namespace quell
