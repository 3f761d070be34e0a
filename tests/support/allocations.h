#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace quell {

/// How often Quell's code calls new, malloc or calloc on this thread during `work`.
int64_t count_allocations(FunctionRef<void()> work);

}  // namespace quell
