#pragma once

#include <string>

namespace quell {

/// Picks the widest vector instructions that this CPU has, for all back ends, and returns their name.
/// The environment variable QUELL_MAX_SIMD (avx512, avx2, sse4 or scalar) caps the choice.
std::string choose_instruction_set();

}  // namespace quell
