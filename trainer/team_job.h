#pragma once

#include <variant>

#include "trainer/losses/masking.h"
#include "trainer/losses/spectrum_loss.h"
#include "trainer/mixing/frame_coding.h"
#include "trainer/mixing/mix_stages.h"
#include "trainer/mixing/recorder_stages.h"
#include "trainer/mixing/room_stages.h"

namespace quell {

/// Work that is written once for both devices. A job has `tasks()` independent tasks, and its call operator does one
/// with a team: a thread of a CPU, or a warp of a GPU.
///
/// A team's `for_each(count, f)` calls `f` with each index and waits for all; `for_each_batch` does so with
/// IndexBatches, and `sum(count, f)` gives every member the total. `total(x)` adds up the members' own values,
/// `scratch()` is 32 floats that they share, and `put(tensor, row, col, a, b)` stores two values in either precision.
struct TeamJob {
  std::variant<ApplyMasks, MaskGradients, HopPowers, MeasureFrames, FrameGradients, ShortFrameGradients, ClipLosses,
               RenderTracks, RenderResponses, ApplyResponses, MeasureBandwidth, DesignFilters, MeasureTracks, FindGains,
               AddTracks, QuantiseFrames, RecordSamples, MuteStarts, CodeFrames>
      kind;
};

}  // namespace quell
