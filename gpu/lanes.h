#pragma once

#include <functional>
#include <vector>

#include "gpu/handles.h"
#include "gpu/queue.h"

namespace quell::gpu {

/// One thread's streams on a card: the main one, and side ones for work that may overlap it.
class Lanes {
 public:
  Lanes(const Card& card, int side_lanes);

  /// The lane that operations go to now. Also makes its card the calling thread's current one.
  Queue current() const;

  /// As in TrainingBackend.
  void aside(const std::function<void()>& work);
  void join();
  std::function<void()> record(const std::function<void()>& work);

  /// Waits for every lane and reports nothing, for use in destructors.
  void drain() const noexcept;

 private:
  struct Lane {
    Stream stream;
    Event reached;
    CardMemory workspace;  ///< Products that run at once cannot share one.
  };

  static void follow(const Lane& follower, const Lane& leader);

  Card card_;
  std::vector<Lane> lanes_;  ///< The main one first.
  size_t current_ = 0;
  size_t asides_ = 0;  ///< Since the last join.
};

}  // namespace quell::gpu
