#pragma once

#include <memory>

#include "gpu/lanes.h"
#include "nnet/train/gradient_exchange.h"

namespace quell::gpu {

/// Loads NCCL and connects the ranks' cards. The result must outlive every step that was recorded with it. Throws an
/// Error if NCCL is missing or refuses, as it does two ranks on one card.
std::unique_ptr<GradientExchange> open_nccl(const Lanes& lanes, const Ranks& ranks);

}  // namespace quell::gpu
