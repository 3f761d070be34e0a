#include "nnet/cpu/instruction_set.h"

#include <hwy/targets.h>

#include <cstdlib>

#include "base/settings.h"

namespace quell {

std::string choose_instruction_set() {
  int64_t widest = 1;
  Settings settings;
  const Setting& cap = settings.add_choice<int64_t>(
      "QUELL_MAX_SIMD", widest, {{"avx512", HWY_AVX3}, {"avx2", HWY_AVX2}, {"sse4", HWY_SSE4}, {"scalar", HWY_EMU128}},
      "");
  if (const char* text = std::getenv(cap.name.c_str())) cap.parse(text);

  // Highway gives wider targets lower bits.
  const int64_t allowed = hwy::SupportedTargets() & HWY_TARGETS & ~(widest - 1);
  hwy::GetChosenTarget().Update(allowed);
  const int64_t chosen = allowed & -allowed;
  return chosen == HWY_AVX3 ? "AVX-512" : hwy::TargetName(chosen);
}

}  // namespace quell
