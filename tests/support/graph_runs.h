#pragma once

#include <span>

#include "nnet/graph/forward_pass.h"
#include "tests/support/reference.h"

namespace quell {

/// The output of a pass for inference, which is given the frames of each clip in calls of these lengths.
Reference run_in_blocks(Backend& backend, ForwardPass& pass, const Matrix& input, int output_cols,
                        std::span<const int> blocks);

}  // namespace quell
