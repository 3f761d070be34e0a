#include "trainer/data/pool.h"

#include <optional>
#include <utility>

#include "base/error.h"
#include "trainer/data/for_each_file.h"

namespace quell {
namespace {

/// Lays a shard's parts end to end in a slot.
class Filling {
 public:
  Filling(const ShardPlan& plan, int64_t slot)
      : shortest_(plan.request().shortest_tape),
        first_index_(static_cast<int>(slot) * plan.slot_parts()),
        holding_{.tape = {slot * plan.slot_length(), 0}} {}

  bool is_empty() const { return holding_.places.empty(); }

  void add(Backend& backend, LoadedPart loaded) {
    if (loaded.length == 0) return;
    holding_.places.push_back(append(backend, loaded));
    if (holding_.tape.count < shortest_) to_repeat_.push_back(std::move(loaded));
  }

  Holding finish(Backend& backend) {
    while (holding_.tape.count < shortest_) {
      for (const LoadedPart& loaded : to_repeat_) append(backend, loaded);
    }
    return std::move(holding_);
  }

 private:
  Place append(Backend& backend, const LoadedPart& loaded) {
    Segment& tape = holding_.tape;
    const Place place{{tape.first + tape.count, loaded.length},
                      first_index_ + static_cast<int>(holding_.places.size()),
                      loaded.weight};
    loaded.store(backend, place);
    tape.count += loaded.length;
    return place;
  }

  int64_t shortest_;
  int first_index_;
  Holding holding_;
  std::vector<LoadedPart> to_repeat_;
};

struct Delivery {
  const Part* part;
  Filling* filling;
  std::optional<LoadedPart> loaded;  ///< Between reading and storing.
};

}  // namespace

Pool::Pool(const TaskContext& context, ShardPlan plan, std::string what, Fetch fetch)
    : backend_(context.backend),
      reporter_(context.reporter),
      loader_(context.loader),
      plan_(std::move(plan)),
      what_(std::move(what)),
      fetch_(std::move(fetch)),
      examples_(context.ranks.share_of(plan_.request().batch)) {
  readers_.first = examples_.first / reader_batch();
  readers_.count = divide_up(examples_.first + examples_.count, reader_batch()) - readers_.first;
  if (!plan_.has_rounds()) return;
  reporter_.note(fmt::format("The pool holds {} of {} shards of {} at a time, and has had them all by step {}",
                             plan_.readers(), plan_.shards().size(), what_,
                             plan_.rounds_per_cycle() * plan_.steps_per_round()));
}

int64_t Pool::prepare(int64_t step) {
  const int64_t round = step / plan_.steps_per_round();
  if (round != round_) {
    // Steps that are still queued may read the half that is about to be filled, hence each wait.
    if (!next_.valid() || round != round_ + 1) {
      abandon_next();
      backend_.wait();
      start_loading(round, plan_.is_whole() ? loader_->warnings() : reporter_);
    }
    current_ = next_.get();
    round_ = round;
    if (plan_.has_rounds()) {
      backend_.wait();
      start_loading(round + 1, loader_->warnings());
    }
  }
  return (round + 1) * plan_.steps_per_round();
}

void Pool::start_loading(int64_t round, Reporter& progress) {
  next_ = loader_->start([this, round, &progress](Backend& backend, ThreadPool& threads) {
    return load(round, backend, threads, progress);
  });
}

void Pool::abandon_next() {
  is_abandoning_ = true;
  next_ = {};
  is_abandoning_ = false;
}

std::vector<Holding> Pool::load(int64_t round, Backend& backend, ThreadPool& threads, Reporter& progress) const {
  std::vector<Filling> fillings;
  fillings.reserve(readers_.count);
  for (int64_t reader = 0; reader < readers_.count; ++reader)
    fillings.emplace_back(plan_, round % 2 * readers_.count + reader);

  // A shard of nothing but silence gives way to the one after it.
  for (size_t passed_over = 0; std::ranges::any_of(fillings, &Filling::is_empty); ++passed_over) {
    if (passed_over == plan_.shards().size()) throw Error("there is nothing but silence in {}", what_);
    std::vector<Delivery> deliveries;
    for (auto reader = static_cast<int>(readers_.first); Filling& filling : fillings) {
      const size_t shard = (plan_.shard_of(round, reader++) + passed_over) % plan_.shards().size();
      if (!filling.is_empty()) continue;
      for (const Part& part : plan_.shards()[shard]) deliveries.push_back({&part, &filling});
    }

    // Parts are read in any order, but stored in the plan's, and each is freed as soon as it is.
    std::mutex storing;
    auto next = deliveries.begin();
    std::atomic<size_t> faults = 0;
    for_each_file(threads, progress, "Reading " + what_, std::ssize(deliveries), [&](int64_t index) {
      if (is_abandoning_) throw Error("the shards are no longer wanted");
      LoadedPart loaded;
      try {
        loaded = fetch_(*deliveries[index].part, loader_->warnings());
      } catch (const Error& error) {
        // A run may not go on with mended data, so one bad file in a late shard would cost all of it. But most
        // of them fail only for a cause that they share, such as a disk that has gone.
        if (!plan_.has_rounds() || ++faults > std::max<size_t>(deliveries.size() / 2, 1)) throw;
        loader_->warnings().warn(fmt::format("{}; passed over", error.what()));
      }
      const std::scoped_lock lock(storing);
      deliveries[index].loaded = std::move(loaded);
      for (; next != deliveries.end() && next->loaded; ++next) {
        next->filling->add(backend, *std::exchange(next->loaded, std::nullopt));
      }
    });
  }
  std::vector<Holding> holdings;
  holdings.reserve(fillings.size());
  for (Filling& filling : fillings) holdings.push_back(filling.finish(backend));
  return holdings;
}

}  // namespace quell
