#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "base/host_device.h"

namespace quell {

/// A run of rows in ragged data, such as the frames of one utterance.
struct Segment {
  int64_t first = 0;
  int64_t count = 0;
};

/// One example of the dense network: the frame to enhance, and what is needed to find its context.
struct alignas(16) Window {
  int64_t frame = 0;
  int32_t utterance = 0;
  int16_t frames_before = 0;  ///< In the same utterance, counted no further than this type can.
  int16_t frames_after = 0;

  /// The window around the `index`th of an utterance's `frames`.
  static Window in(Segment frames, int utterance, int64_t index) {
    const auto capped = [](int64_t count) {
      return static_cast<int16_t>(std::min<int64_t>(count, std::numeric_limits<int16_t>::max()));
    };
    return {frames.first + index, utterance, capped(index), capped(frames.count - 1 - index)};
  }
};

/// What a window holds: consecutive frames, then perhaps the utterance's noise estimate.
struct WindowLayout {
  int bins = 0;
  int past = 0;
  int future = 0;
  bool has_noise_estimate = false;

  QUELL_HOST_DEVICE int frames() const { return past + 1 + future; }
  QUELL_HOST_DEVICE int width() const { return (frames() + (has_noise_estimate ? 1 : 0)) * bins; }
};

/// Where the rows of a batch come from. All pointers are into the device's memory.
struct WindowSource {
  WindowLayout layout;
  const float* frames = nullptr;           ///< Unpadded rows of `layout.bins` values.
  const float* noise_estimates = nullptr;  ///< One such row for each utterance.
  const Window* windows = nullptr;         ///< One for each row of each of `batches` batches.
  int64_t batches = 1;
  const int64_t* step = nullptr;  ///< Picks the batch, going round; null picks the first.

  QUELL_HOST_DEVICE const Window* current_batch(int rows) const {
    return step == nullptr ? windows : windows + *step % batches * rows;
  }

  /// The `index`th run of `layout.bins` values in a window. Past an utterance's ends, its end frames repeat.
  QUELL_HOST_DEVICE const float* part(const Window& window, int index) const {
    if (index == layout.frames()) return noise_estimates + int64_t{window.utterance} * layout.bins;
    int offset = index - layout.past;
    if (offset < -window.frames_before) offset = -window.frames_before;
    if (offset > window.frames_after) offset = window.frames_after;
    return frames + (window.frame + offset) * layout.bins;
  }
};

}  // namespace quell
