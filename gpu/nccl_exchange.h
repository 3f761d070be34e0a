#pragma once

#include <memory>

#include "gpu/streams.h"
#include "trainer/ranks/gradient_exchange.h"

namespace quell::gpu {

/// Loads NCCL and connects the ranks' cards. The result must outlive every step that was recorded with it. Throws an
/// Error if NCCL is missing or refuses, as it does two ranks on one card.
std::unique_ptr<GradientExchange> open_nccl(const Streams& streams, const Ranks& ranks);

}  // namespace quell::gpu
