#include "tests/support/allocations.h"

#include <cstddef>

namespace quell {
namespace {

thread_local int64_t allocations = 0;

}  // namespace

// The linker's --wrap sends calls here, which unlike a replaced allocator also works under the sanitisers.
void* real_new(size_t bytes) asm("__real__Znwm");
void* real_new_array(size_t bytes) asm("__real__Znam");
void* real_new_aligned(size_t bytes, size_t alignment) asm("__real__ZnwmSt11align_val_t");
void* real_malloc(size_t bytes) asm("__real_malloc");
void* real_calloc(size_t count, size_t bytes) asm("__real_calloc");
void* counted_new(size_t bytes) asm("__wrap__Znwm");
void* counted_new_array(size_t bytes) asm("__wrap__Znam");
void* counted_new_aligned(size_t bytes, size_t alignment) asm("__wrap__ZnwmSt11align_val_t");
void* counted_malloc(size_t bytes) asm("__wrap_malloc");
void* counted_calloc(size_t count, size_t bytes) asm("__wrap_calloc");

void* counted_new(size_t bytes) {
  ++allocations;
  return real_new(bytes);
}

void* counted_new_array(size_t bytes) {
  ++allocations;
  return real_new_array(bytes);
}

void* counted_new_aligned(size_t bytes, size_t alignment) {
  ++allocations;
  return real_new_aligned(bytes, alignment);
}

void* counted_malloc(size_t bytes) {
  ++allocations;
  return real_malloc(bytes);
}

void* counted_calloc(size_t count, size_t bytes) {
  ++allocations;
  return real_calloc(count, bytes);
}

int64_t count_allocations(FunctionRef<void()> work) {
  const int64_t before = allocations;
  work();
  return allocations - before;
}

}  // namespace quell
