#pragma once

#include <memory>

#include "base/settings.h"
#include "trainer/ranks/team.h"
#include "trainer/training_backend.h"

namespace quell {

/// The --sums option: how ranks add up their gradients.
struct SumsChoice {
  enum class Kind { automatic, mpi, nccl };
  Kind kind = Kind::automatic;

  void declare(Settings& settings);
  /// All ranks call it together. `auto` is NCCL between GPUs, MPI between CPUs, and null for one rank.
  std::unique_ptr<GradientExchange> open(TrainingBackend& backend, const Ranks& ranks) const;
};

}  // namespace quell
