#pragma once
#include <cstdlib>
namespace quell::gpu {
inline int tune(const char* name, int fallback) {
  const char* t = std::getenv(name);
  return t ? std::atoi(t) : fallback;
}
}  // namespace quell::gpu
