#pragma once

#include "nnet/train/gradient_exchange.h"
#include "nnet/train/ranks.h"

namespace quell {

inline const Ranks kAlone;

/// Whom a process trains with; by default no one.
struct Team {
  const Ranks& ranks = kAlone;
  GradientExchange* exchange = nullptr;  ///< Null if there is nothing to exchange.
};

}  // namespace quell
