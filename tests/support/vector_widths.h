#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/function_ref.h"
#include "nnet/cpu/instruction_set.h"

namespace quell {

/// Runs a check with each set of vector instructions that this CPU has.
inline void at_each_vector_width(FunctionRef<void()> check) {
  for (const std::string& cap : instruction_set_caps()) {
    setenv("QUELL_MAX_SIMD", cap.c_str(), 1);
    SCOPED_TRACE(choose_instruction_set());
    check();
  }
  unsetenv("QUELL_MAX_SIMD");
  choose_instruction_set();
}

}  // namespace quell
