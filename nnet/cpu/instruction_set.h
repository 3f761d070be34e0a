#pragma once

#include <string>
#include <vector>

namespace quell {

/// Picks the best vector instructions that this CPU has, for all back ends, and returns their name.
/// The environment variable QUELL_MAX_SIMD caps the choice.
std::string choose_instruction_set();

/// The values that QUELL_MAX_SIMD takes on this kind of processor, from the least to the best.
std::vector<std::string> instruction_set_caps();

/// Whether the choice has an instruction for the dot product of bytes: VNNI, or Arm's.
bool uses_byte_dot();

}  // namespace quell
