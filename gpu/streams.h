#pragma once

#include <functional>
#include <vector>

#include "gpu/handles.h"
#include "gpu/queue.h"

namespace quell::gpu {

/// One thread's streams on a card: the main one, and side ones for work that may overlap it.
class Streams {
 public:
  Streams(const Card& card, int side_streams);

  /// The stream that operations go to now. Also makes its card the calling thread's current one.
  Queue current() const;

  /// As in TrainingBackend.
  void aside(const std::function<void()>& work);
  void join();
  void in_background(const std::function<void()>& work);
  void await_background();
  std::function<void()> record(const std::function<void()>& work);

  /// Waits for every stream and reports nothing, for use in destructors.
  void drain() const noexcept;

 private:
  struct Entry {
    Stream stream;
    Event reached;
    CardMemory workspace;  ///< Products that run at once cannot share one.
  };

  void run_on(size_t index, const std::function<void()>& work);
  static void follow(const Entry& follower, const Entry& leader);

  Card card_;
  std::vector<Entry> streams_;  ///< The main one first, and that of the background last.
  size_t current_ = 0;
  size_t asides_ = 0;  ///< Since the last join.
  bool has_background_ = false;
};

}  // namespace quell::gpu
