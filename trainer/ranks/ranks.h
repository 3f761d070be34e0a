#pragma once

#include <span>
#include <string>

#include "nnet/window.h"

namespace quell {

/// The processes that train one model together, each on its share of every batch. All make the same calls in the same
/// order, from one thread at a time. This base class is a process on its own.
class Ranks {
 public:
  struct Place {
    int index = 0;
    int count = 1;
  };

  virtual ~Ranks() = default;

  virtual Place place() const { return {}; }
  /// Among those of this machine.
  virtual Place local_place() const { return {}; }

  /// Each value becomes its sum over the ranks.
  virtual void sum(std::span<float> /*values*/) const {}
  virtual void sum(std::span<double> /*values*/) const {}
  /// All get the leader's bytes.
  virtual void broadcast(std::string& /*bytes*/) const {}
  /// Comes last, and waits for the others. A rank that ends without it has failed, and the launcher ends the rest.
  virtual void finish() {}

  int count() const { return place().count; }
  /// The one that writes files and reports progress.
  bool is_leader() const { return place().index == 0; }
  /// This rank's part of `total` things.
  Segment share_of(int64_t total) const {
    const int64_t first = total * place().index / count();
    return {first, total * (place().index + 1) / count() - first};
  }

  double mean(double value) const {
    sum({&value, 1});
    return value / count();
  }
};

/// What the MPI module offers, as the C function that `kRanksModuleEntry` names. It takes the caller's version, and
/// gives null unless it has the same. The caller owns the result.
using RanksModuleEntry = Ranks* (*)(const char* version);
inline constexpr const char* kRanksModuleEntry = "quell_join_ranks";

}  // namespace quell
