#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <string>

#include "base/random.h"

namespace quell {

/// `bytes` cut off somewhere, or with a few of them changed: half the time among the first, where the header is.
inline std::string damaged(std::string bytes, Random& random) {
  constexpr int64_t kHeaderBytes = 160;
  if (random.below(4) == 0) return bytes.substr(0, random.below(std::ssize(bytes)));
  const int64_t reach = random.below(2) == 0 ? std::min(kHeaderBytes, std::ssize(bytes)) : std::ssize(bytes);
  for (int64_t left = 1 + random.below(3); left > 0; --left)
    bytes[random.below(reach)] = static_cast<char>(random.bits());
  return bytes;
}

/// While it lives, a write that takes a file past `bytes` fails as on a full disk, also in programs that we start.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;

 private:
  void (*handler_)(int);
  rlimit before_{};
};

}  // namespace quell
