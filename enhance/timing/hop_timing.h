#pragma once

#include "enhance/denoiser.h"

namespace quell {

/// The processor time that the calling thread spends on hops, which other programs' load hardly changes.
struct HopTiming {
  Framing framing;
  int delay = 0;
  double mean_seconds = 0, median_seconds = 0, slowest_seconds = 0;
};

/// Has random weights. A band model is then a little slower, since fewer of its activations are zero.
Model untrained_model(ModelConfig config);

/// Gives an Enhancer `seconds` of noise, one hop at a time, at 48 kHz or else at the denoiser's own rate.
HopTiming time_hops(const Denoiser& denoiser, Backend& backend, double seconds);

}  // namespace quell
