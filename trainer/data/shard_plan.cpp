#include "trainer/data/shard_plan.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/random.h"

namespace quell {
namespace {

constexpr int64_t kMostReaders = 64;

}  // namespace

ShardPlan::ShardPlan(std::span<const int64_t> lengths, const PoolRequest& request)
    : request_(request), total_length_(std::reduce(lengths.begin(), lengths.end())) {
  int64_t examples = 0;
  for (const int64_t length : lengths) examples += divide_up(length, request.example_length);
  if (request.shortest_tape > 0) examples = total_length_ / request.example_length;
  steps_per_epoch_ = std::max<int64_t>(examples / request.batch, 1);

  total_length_ <= request.capacity ? keep_all(lengths) : take_turns(lengths);
  // A short tape ends with the repeat that makes it long enough.
  slot_length_ = std::max(slot_length_, 2 * request.shortest_tape);
}

ShardPlan ShardPlan::whole(std::span<const int64_t> lengths, PoolRequest request) {
  request.capacity = INT64_MAX;
  request.is_kept_together = true;
  return {lengths, request};
}

// Readers only let ranks share out the corpus here, so there are no more than leave each ample and all nearly equal.
void ShardPlan::keep_all(std::span<const int64_t> lengths) {
  constexpr int64_t kLeastReaderBytes = 256 << 20;
  constexpr int64_t kLeastFiles = 32;
  const int64_t least = std::max(kLeastReaderBytes / request_.unit_bytes, kLeastFiles * std::ranges::max(lengths));
  choose_readers(request_.is_kept_together ? 1 : total_length_ / least);
  deal(parts_by_length(lengths, total_length_), readers_);
}

// Half of the pool is in use while the other half is filled.
void ShardPlan::take_turns(std::span<const int64_t> lengths) {
  constexpr int64_t kLeastFiles = 8;
  const int64_t half = request_.capacity / 2;
  const int64_t least = 2 * std::max(request_.shortest_tape, request_.example_length);
  if (half < least) {
    throw UsageError("pool-mb is too small for such examples; make it {} times as large",
                     divide_up(least, std::max<int64_t>(half, 1)));
  }
  const int64_t mean = total_length_ / std::ssize(lengths);
  choose_readers(half / std::max({least, kLeastFiles * mean, std::ranges::max(lengths)}));
  const int64_t room = half / readers_;
  const std::vector<Part> parts = parts_by_length(lengths, room);
  int64_t shards = divide_up(total_length_, room);
  do {
    deal(parts, std::min(shards, std::ssize(parts)));
    shards += divide_up(shards, 50);
  } while (slot_length_ > room);
}

void ShardPlan::choose_readers(int64_t most) {
  readers_ = static_cast<int>(std::clamp<int64_t>(most, 1, kMostReaders));
  while (request_.batch % readers_ != 0) --readers_;
}

// Files of one length are shuffled, or else neighbours, such as one speaker's, would keep in step.
std::vector<Part> ShardPlan::parts_by_length(std::span<const int64_t> lengths, int64_t longest) const {
  std::vector<Part> parts;
  for (int64_t file = 0; file < std::ssize(lengths); ++file) {
    const int64_t length = lengths[file];
    const int64_t size = divide_up(length, divide_up(length, longest));
    for (int64_t first = 0; first < length; first += size) {
      parts.push_back({file, {first, std::min(size, length - first)}});
    }
  }
  Random(request_.seed, RandomUse::shards).shuffle(std::span(parts));
  std::multimap<int64_t, Part, std::greater<>> sorted;  // Keeps the order of equals.
  for (const Part& part : parts) sorted.emplace(part.range.count, part);
  std::ranges::transform(sorted, parts.begin(), [](const auto& entry) { return entry.second; });
  return parts;
}

// Each part goes to the shard that is shortest so far.
void ShardPlan::deal(std::span<const Part> parts, int64_t shards) {
  using Load = std::pair<int64_t, int64_t>;  // A length and a shard.
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int64_t shard = 0; shard < shards; ++shard) loads.emplace(0, shard);
  shards_.assign(shards, {});
  slot_length_ = slot_parts_ = 0;
  for (const Part& part : parts) {
    const auto [length, shard] = loads.top();
    loads.pop();
    loads.emplace(length + part.range.count, shard);
    shards_[shard].push_back(part);
    slot_length_ = std::max(slot_length_, length + part.range.count);
    slot_parts_ = std::max(slot_parts_, static_cast<int>(shards_[shard].size()));
  }
  for (std::vector<Part>& shard : shards_) {
    std::ranges::sort(shard, {}, [](const Part& part) { return std::pair(part.file, part.range.first); });
  }
}

// As many as still let the run hear every shard, since each further one spares the loader.
int64_t ShardPlan::passes() const {
  constexpr int64_t kMostPasses = 10;
  if (request_.passes) return *request_.passes;
  return std::clamp<int64_t>(request_.planned_steps / (rounds_per_cycle() * steps_per_pass()), 1, kMostPasses);
}

int64_t ShardPlan::rounds_per_cycle() const { return divide_up(std::ssize(shards_), readers_); }

int64_t ShardPlan::shard_of(int64_t round, int reader) const {
  if (!has_rounds()) return reader;
  const int64_t turn = round * readers_ + reader;
  std::vector<int64_t> order(shards_.size());
  std::iota(order.begin(), order.end(), 0);
  Random(request_.seed, RandomUse::shards, 1 + turn / order.size()).shuffle(std::span(order));
  return order[turn % order.size()];
}

}  // namespace quell
