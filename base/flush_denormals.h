#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace quell {

/// While it lives, this thread treats subnormal floats as zero. Decaying values reach them, and on x86 each then
/// costs a hundred cycles.
class FlushDenormals {
#ifdef __SSE__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushResults | kFlushInputs); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushInputs = 0x40;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace quell
