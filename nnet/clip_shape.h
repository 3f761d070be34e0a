#pragma once

#include "base/host_device.h"

namespace quell {

/// The rows of a batch: one for each band of each frame of each clip, in that order. A dense network's examples are
/// frames of one band.
struct ClipShape {
  int clips = 0;
  int frames = 0;  ///< In each clip.
  int bands = 1;

  QUELL_HOST_DEVICE int all_frames() const { return clips * frames; }
  QUELL_HOST_DEVICE int rows() const { return all_frames() * bands; }
  QUELL_HOST_DEVICE int row(int clip, int frame, int band = 0) const { return (clip * frames + frame) * bands + band; }
};

}  // namespace quell
