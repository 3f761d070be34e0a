#pragma once

#include <functional>
#include <string>

#include "base/random.h"
#include "trainer/data/shard_plan.h"
#include "trainer/task_context.h"

namespace quell {

/// Where a part lies in a pool: its samples or frames, and its number among the parts.
struct Place {
  Segment span;
  int index = 0;
  double weight = 1;  ///< How likely each of its samples is to be drawn, against others.
};

/// A part that has been read, ready for the device. It may be shorter than planned, or empty.
struct LoadedPart {
  int64_t length = 0;
  std::function<void(Backend&, const Place&)> store;
  double weight = 1;
};

/// What a reader draws on in one round. It is not empty.
struct Holding {
  std::vector<Place> places;
  Segment tape;  ///< All of them, with any repeats.
};

/// Keeps the shards of this rank's readers on the device. While a round runs, the loader brings the next to the other
/// half. The pool decides where things go; what they are, and the memory itself, is its user's business.
class Pool {
 public:
  /// Is called on several threads at once.
  using Fetch = std::function<LoadedPart(const Part&, Reporter&)>;

  /// Reads nothing yet. `what` names the corpus for the user.
  Pool(const TaskContext& context, ShardPlan plan, std::string what, Fetch fetch);
  ~Pool() { abandon_next(); }

  const ShardPlan& plan() const { return plan_; }
  /// The room that its places lie in.
  int64_t length() const { return slots() * plan_.slot_length(); }
  int parts() const { return slots() * plan_.slot_parts(); }

  /// Waits until the device has the shards of `step`, and returns the first step that needs others. The steps may come
  /// in any order, but only the next round is read ahead.
  int64_t prepare(int64_t step);

  // These are about the prepared round.

  const std::vector<Holding>& holdings() const { return current_; }
  /// The index of that of one of this rank's examples.
  size_t holding_for(int example) const { return (examples_.first + example) / reader_batch() - readers_.first; }

  /// This rank's batches for one pass, from another shuffle of the `examples_of` each holding. A reader that has too
  /// few repeats them, and one with too many leaves some out.
  template <class ExamplesOf>
  auto deal(int64_t pass, const ExamplesOf& examples_of) const {
    using Examples = std::invoke_result_t<ExamplesOf, const Holding&>;
    const int64_t steps = plan_.steps_per_pass();
    Examples dealt(steps * examples_.count);
    for (int64_t reader = readers_.first; const Holding& holding : current_) {
      Examples all = examples_of(holding);
      Random(plan_.request().seed, RandomUse::sample_order, pass * plan_.readers() + reader).shuffle(std::span(all));
      const int64_t start = reader++ * reader_batch();
      const int64_t end = std::min(start + reader_batch(), examples_.first + examples_.count);
      for (int64_t step = 0; step < steps; ++step) {
        for (int64_t example = std::max(start, examples_.first); example < end; ++example) {
          const size_t turn = step * reader_batch() + example - start;
          dealt[step * examples_.count + example - examples_.first] = all[turn % all.size()];
        }
      }
    }
    return dealt;
  }

 private:
  int slots() const { return static_cast<int>(readers_.count) * (plan_.has_rounds() ? 2 : 1); }
  int64_t reader_batch() const { return plan_.request().batch / plan_.readers(); }

  void start_loading(int64_t round, Reporter& progress);
  std::vector<Holding> load(int64_t round, Backend& backend, ThreadPool& threads, Reporter& progress) const;
  void abandon_next();

  Backend& backend_;
  Reporter& reporter_;
  std::shared_ptr<Loader> loader_;
  ShardPlan plan_;
  std::string what_;
  Fetch fetch_;
  Segment examples_, readers_;  ///< This rank's. A reader at either end may also be a neighbour's.
  int64_t round_ = -1;
  std::vector<Holding> current_;
  std::atomic<bool> is_abandoning_ = false;
  std::future<std::vector<Holding>> next_;
};

}  // namespace quell
