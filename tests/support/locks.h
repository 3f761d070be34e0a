#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace quell {

/// How often Quell's code takes a mutex, or the guard of a local static, on this thread during `work`.
int64_t count_locks(FunctionRef<void()> work);

}  // namespace quell
