#pragma once

#include "trainer/ranks/gradient_exchange.h"
#include "trainer/ranks/ranks.h"

namespace quell {

inline const Ranks& lone_rank() {
  static const Ranks ranks;
  return ranks;
}

/// Whom a process trains with; by default no one.
struct Team {
  const Ranks& ranks = lone_rank();
  GradientExchange* exchange = nullptr;  ///< Null if there is nothing to exchange.
};

}  // namespace quell
