#pragma once

#include "enhance/band_streams.h"
#include "enhance/denoiser.h"

namespace quell {

/// A network that looks ahead takes a recording in pieces of 24 seconds. Each stands alone, as a clip does in training,
/// and the two seconds at a cut are there only as context for the rest.
struct Pieces {
  explicit Pieces(const Framing& framing) : margin(divide_up(2 * framing.rate, framing.hop)), frames(12 * margin) {}

  int margin, frames;
};

/// `network` has room for one piece. It remembers nothing between them, so the channels of a recording can share it.
std::unique_ptr<GainEstimator> estimate_in_pieces(std::shared_ptr<BandStreams> network, Pieces pieces, int bins);

}  // namespace quell
