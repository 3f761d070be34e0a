#include "nnet/cpu/instruction_set.h"

#include <hwy/targets.h>

#include <atomic>
#include <cstdlib>

#include "base/settings.h"

#if HWY_ARCH_X86
#include <cpuid.h>
#elif HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

namespace quell {

namespace {

struct Cap {
  int64_t widest = 1;  ///< Of Highway's targets, the wider of which have lower bits.
  bool allows_dot = true;

  bool operator==(const Cap&) const = default;
};

using Caps = std::vector<std::pair<std::string, Cap>>;

#if HWY_ARCH_X86

Caps caps() {
  return {{"scalar", {HWY_EMU128, false}}, {"sse4", {HWY_SSE4, false}},   {"avx2", {HWY_AVX2, false}},
          {"avx2-vnni", {HWY_AVX2}},       {"avx512", {HWY_AVX3, false}}, {"avx512-vnni", {HWY_AVX3}}};
}

/// Its name, or null if the target has none on this CPU.
const char* byte_dot_of(int64_t target) {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid_count(7, target == HWY_AVX2 ? 1 : 0, &eax, &ebx, &ecx, &edx);
  const bool has_vnni = target == HWY_AVX2 ? (eax & bit_AVXVNNI) != 0 : (ecx & bit_AVX512VNNI) != 0;
  return target <= HWY_AVX2 && has_vnni ? "VNNI" : nullptr;
}

#elif HWY_ARCH_ARM_A64

Caps caps() { return {{"neon", {1, false}}, {"neon-dot", {}}}; }

const char* byte_dot_of(int64_t /*target*/) { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? "SDOT" : nullptr; }

#else

Caps caps() { return {{"any", {}}}; }

const char* byte_dot_of(int64_t /*target*/) { return nullptr; }

#endif

std::atomic<bool> is_dot_chosen = false;

}  // namespace

std::string choose_instruction_set() {
  Cap cap;
  Settings settings;
  const Setting& setting = settings.add_choice<Cap>("QUELL_MAX_SIMD", cap, caps(), "");
  if (const char* text = std::getenv(setting.name.c_str())) setting.parse(text);

  const int64_t allowed = HWY_SUPPORTED_TARGETS & HWY_TARGETS & ~(cap.widest - 1);
  hwy::GetChosenTarget().Update(allowed);
  const int64_t chosen = allowed & -allowed;
  const char* dot = cap.allows_dot ? byte_dot_of(chosen) : nullptr;
  is_dot_chosen = dot != nullptr;
  const std::string name = chosen <= HWY_AVX3 ? "AVX-512" : hwy::TargetName(chosen);
  return dot == nullptr ? name : name + " and " + dot;
}

std::vector<std::string> instruction_set_caps() {
  std::vector<std::string> names;
  for (const auto& [name, cap] : caps()) names.push_back(name);
  return names;
}

bool uses_byte_dot() { return is_dot_chosen.load(std::memory_order_relaxed); }

}  // namespace quell
