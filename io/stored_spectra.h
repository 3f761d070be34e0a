#pragma once

#include "features/stft.h"
#include "io/sample_store.h"

namespace quell {

/// Calls `visit` with the spectrum of each frame of a stored recording.
void for_each_stored_spectrum(const SampleStore& samples, const Framing& framing, const auto& visit) {
  FrameTransform transform(framing);
  std::vector<Complex> spectrum(framing.bins());
  for (int64_t frame = 0; frame < framing.frame_count(samples.size()); ++frame) {
    transform.analyse(samples.at(frame * framing.hop - framing.overlap(), framing.frame), spectrum);
    visit(std::span<const Complex>(spectrum));
  }
}

}  // namespace quell
