#pragma once

#include <algorithm>
#include <cmath>

#include "base/settings.h"

namespace quell {

struct PoolOptions {
  double megabytes = 8192;
  std::optional<int> passes;
  /// About as many as the run had when it began. More steps for it change no earlier example.
  int64_t planned_steps = 0;
  double most_megabytes = INFINITY;  ///< What the cards have room for.

  void declare(Settings& settings) {
    settings.add("pool-mb", megabytes, {0.01, 1e9},
                 "the most memory of all ranks' devices for the corpus; a larger one is read while training goes on");
    settings.add("pool-passes", passes, {1, 1e6},
                 "passes over a shard of such a corpus before it is replaced; unless given, up to 10, and few enough "
                 "that the run hears every shard");
  }

  /// Leaves each card enough for a step of the largest built-in network, unless that is nearly all of it.
  void fit_cards(double card_mib, int cards) {
    constexpr double kStepMib = 5632;
    most_megabytes = cards * std::max(card_mib - kStepMib, card_mib / 8);
  }

  /// How many things of `bytes` each fit.
  int64_t capacity(size_t bytes) const {
    return static_cast<int64_t>(std::min(megabytes, most_megabytes) * (1 << 20) / bytes);
  }
};

}  // namespace quell
