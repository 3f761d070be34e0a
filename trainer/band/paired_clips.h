#pragma once

#include <memory>

#include "trainer/data/clip_corpus.h"
#include "trainer/train_config.h"
#include "trainer/validator.h"

// Each fixed pair is covered by as few clips as can be, which overlap rather than run past its end.

namespace quell {

/// This rank's clips, shuffled anew for each pass. Those that do not fill a last batch are left out.
std::unique_ptr<Dataset> shuffled_clips(TaskContext& context, const TrainConfig& config, Corpus<ClipPair> pairs);

/// Null if there are no pairs.
std::unique_ptr<Validator> make_clip_validator(TaskContext& context, const TrainConfig& config,
                                               std::span<const ClipPair> pairs);

}  // namespace quell
