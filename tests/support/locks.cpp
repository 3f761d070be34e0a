#include "tests/support/locks.h"

namespace quell {
namespace {

thread_local int64_t locks = 0;

}  // namespace

// The linker's --wrap sends calls here.
int real_lock(void* mutex) asm("__real_pthread_mutex_lock");
int real_guard(void* guard) asm("__real___cxa_guard_acquire");
int counted_lock(void* mutex) asm("__wrap_pthread_mutex_lock");
int counted_guard(void* guard) asm("__wrap___cxa_guard_acquire");

int counted_lock(void* mutex) {
  ++locks;
  return real_lock(mutex);
}

int counted_guard(void* guard) {
  ++locks;
  return real_guard(guard);
}

int64_t count_locks(FunctionRef<void()> work) {
  const int64_t before = locks;
  work();
  return locks - before;
}

}  // namespace quell
