#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nnet/window.h"

namespace quell {

/// What a pool is to hold, and how it is used. Lengths count samples or frames.
struct PoolRequest {
  int64_t capacity = 0;  ///< Over all ranks.
  int64_t unit_bytes = 1;
  int batch = 1;  ///< Over all ranks.
  int64_t example_length = 1;
  /// If not 0, a shard's files are joined into a tape, which repeats until it is this long.
  int64_t shortest_tape = 0;
  /// Whether a corpus that fits stays in one reader, so that any example may draw on any of it.
  bool is_kept_together = false;
  std::optional<int> passes;  ///< Over a shard before it is replaced. Without it, they follow from `planned_steps`.
  int64_t planned_steps = 0;
  uint64_t seed = 0;
};

/// A file, or a stretch of one that is too long for a shard.
struct Part {
  int64_t file = 0;
  Segment range;
};

/// Which parts of a corpus are on the devices at which step. It knows nothing of ranks, devices or time.
///
/// Each batch is split evenly over the readers, and an example draws on the one shard that its reader has. A corpus
/// that fits has a shard for each reader. One that does not has more, of which each round brings the next, in another
/// order at each cycle through the corpus.
class ShardPlan {
 public:
  /// Throws a UsageError if the capacity is too small to be of use.
  ShardPlan(std::span<const int64_t> lengths, const PoolRequest& request);
  /// One shard with all of the files, whatever the capacity.
  static ShardPlan whole(std::span<const int64_t> lengths, PoolRequest request);

  const PoolRequest& request() const { return request_; }
  int readers() const { return readers_; }
  const std::vector<std::vector<Part>>& shards() const { return shards_; }
  bool is_whole() const { return shards_.size() == 1; }
  bool has_rounds() const { return std::ssize(shards_) > readers_; }

  /// The room that any shard fits in.
  int64_t slot_length() const { return slot_length_; }
  int slot_parts() const { return slot_parts_; }

  int64_t total_length() const { return total_length_; }
  /// The steps that have as many examples as the corpus, and as the shards of one round.
  int64_t steps_per_epoch() const { return steps_per_epoch_; }
  int64_t steps_per_pass() const { return std::max<int64_t>(steps_per_epoch_ / rounds_per_cycle(), 1); }
  int64_t steps_per_round() const { return has_rounds() ? passes() * steps_per_pass() : INT64_MAX; }
  int64_t rounds_per_cycle() const;

  int64_t shard_of(int64_t round, int reader) const;

 private:
  int64_t passes() const;
  void keep_all(std::span<const int64_t> lengths);
  void take_turns(std::span<const int64_t> lengths);
  void choose_readers(int64_t most);
  std::vector<Part> parts_by_length(std::span<const int64_t> lengths, int64_t longest) const;
  void deal(std::span<const Part> parts, int64_t shards);

  PoolRequest request_;
  int64_t total_length_ = 0;
  int64_t steps_per_epoch_ = 1;
  int readers_ = 1;
  std::vector<std::vector<Part>> shards_;
  int64_t slot_length_ = 0;
  int slot_parts_ = 0;
};

}  // namespace quell
