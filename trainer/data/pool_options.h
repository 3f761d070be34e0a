#pragma once

#include "base/settings.h"

namespace quell {

struct PoolOptions {
  double megabytes = 8192;
  std::optional<int> passes;
  /// About as many as the run had when it began. More steps for it change no earlier example.
  int64_t planned_steps = 0;

  void declare(Settings& settings) {
    settings.add("pool-mb", megabytes, {0.01, 1e9},
                 "the devices' memory for the corpus, over all ranks; a larger one is read while training goes on");
    settings.add("pool-passes", passes, {1, 1e6},
                 "passes over a shard of such a corpus before it is replaced; unless given, up to 10, and few enough "
                 "that the run hears every shard");
  }

  /// How many things of `bytes` each fit.
  int64_t capacity(size_t bytes) const { return static_cast<int64_t>(megabytes * (1 << 20) / bytes); }
};

}  // namespace quell
