// Dot products of bytes on each processor. Highway wraps them only from 1.0.5 on, and takes VNNI only in sets that many
// processors with VNNI lack. The assembly spares us a copy of every kernel for one instruction.
#if defined(QUELL_NNET_CPU_BYTE_DOTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUELL_NNET_CPU_BYTE_DOTS_INL_H
#undef QUELL_NNET_CPU_BYTE_DOTS_INL_H
#else
#define QUELL_NNET_CPU_BYTE_DOTS_INL_H
#endif

#include "nnet/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

using Words = hn::RebindToSigned<Floats>;
using WordVector = hn::Vec<Words>;

/// Two neighbouring quads in each lane.
struct QuadPair {
  WordVector first, second;
};

// `add_products` adds the eight products in each lane to `sums`. `add_dot` adds four, by the one instruction that newer
// processors have for that.

// Later releases of Highway have further kinds of AVX-512, all with lower numbers.
#if HWY_TARGET <= HWY_AVX3

inline constexpr bool kInputsAreUnsigned = true, kMayHaveDot = true;

HWY_INLINE WordVector add_products(WordVector sums, QuadPair inputs, QuadPair weights) {
  const __m512i halves = _mm512_add_epi16(_mm512_maddubs_epi16(inputs.first.raw, weights.first.raw),
                                          _mm512_maddubs_epi16(inputs.second.raw, weights.second.raw));
  return sums + WordVector{_mm512_madd_epi16(halves, _mm512_set1_epi16(1))};
}

HWY_INLINE WordVector add_dot(WordVector sums, WordVector inputs, WordVector weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
  return sums;
}

#elif HWY_TARGET == HWY_AVX2

inline constexpr bool kInputsAreUnsigned = true, kMayHaveDot = true;

HWY_INLINE WordVector add_products(WordVector sums, QuadPair inputs, QuadPair weights) {
  const __m256i halves = _mm256_add_epi16(_mm256_maddubs_epi16(inputs.first.raw, weights.first.raw),
                                          _mm256_maddubs_epi16(inputs.second.raw, weights.second.raw));
  return sums + WordVector{_mm256_madd_epi16(halves, _mm256_set1_epi16(1))};
}

HWY_INLINE WordVector add_dot(WordVector sums, WordVector inputs, WordVector weights) {
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(inputs.raw), "x"(weights.raw));
  return sums;
}

#elif HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_SSSE3

inline constexpr bool kInputsAreUnsigned = true, kMayHaveDot = false;

HWY_INLINE WordVector add_products(WordVector sums, QuadPair inputs, QuadPair weights) {
  const __m128i halves = _mm_add_epi16(_mm_maddubs_epi16(inputs.first.raw, weights.first.raw),
                                       _mm_maddubs_epi16(inputs.second.raw, weights.second.raw));
  return sums + WordVector{_mm_madd_epi16(halves, _mm_set1_epi16(1))};
}

#elif defined(__aarch64__) && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

inline constexpr bool kInputsAreUnsigned = false, kMayHaveDot = true;

HWY_INLINE WordVector add_products(WordVector sums, QuadPair inputs, QuadPair weights) {
  const int8x16_t a = vreinterpretq_s8_s32(inputs.first.raw), b = vreinterpretq_s8_s32(weights.first.raw);
  const int8x16_t c = vreinterpretq_s8_s32(inputs.second.raw), d = vreinterpretq_s8_s32(weights.second.raw);
  const int16x8_t low = vmlal_s8(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vget_low_s8(c), vget_low_s8(d));
  const int16x8_t high = vmlal_high_s8(vmull_high_s8(a, b), c, d);
  return WordVector(vpadalq_s16(sums.raw, vpaddq_s16(low, high)));
}

HWY_INLINE WordVector add_dot(WordVector sums, WordVector inputs, WordVector weights) {
  asm(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(sums.raw) : "w"(inputs.raw), "w"(weights.raw));
  return sums;
}

#elif HWY_TARGET == HWY_WASM

inline constexpr bool kInputsAreUnsigned = false, kMayHaveDot = false;

HWY_INLINE WordVector add_products(WordVector sums, QuadPair inputs, QuadPair weights) {
  const auto dot = [](v128_t a, v128_t b) {
    const auto odd = [](v128_t bytes) { return wasm_i16x8_shr(bytes, 8); };
    const auto even = [&](v128_t bytes) { return odd(wasm_i16x8_shl(bytes, 8)); };
    return WordVector{wasm_i32x4_add(wasm_i32x4_dot_i16x8(odd(a), odd(b)), wasm_i32x4_dot_i16x8(even(a), even(b)))};
  };
  return sums + dot(inputs.first.raw, weights.first.raw) + dot(inputs.second.raw, weights.second.raw);
}

#else

inline constexpr bool kInputsAreUnsigned = false, kMayHaveDot = false;

HWY_INLINE WordVector add_products(WordVector sums, QuadPair inputs, QuadPair weights) {
  for (int shift = 0; shift < 32; shift += 8) {
    const auto byte = [&](WordVector quads) HWY_ATTR { return hn::ShiftRight<24>(hn::ShiftLeftSame(quads, shift)); };
    sums += byte(inputs.first) * byte(weights.first) + byte(inputs.second) * byte(weights.second);
  }
  return sums;
}

#endif

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
