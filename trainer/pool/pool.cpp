#include "trainer/pool/pool.h"

#include <optional>
#include <utility>

#include "base/error.h"
#include "trainer/for_each_file.h"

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

  void add(Backend& backend, Cargo cargo) {
    if (cargo.length == 0) return;
    holding_.places.push_back(append(backend, cargo));
    if (holding_.tape.count < shortest_) to_repeat_.push_back(std::move(cargo));
  }

  Holding finish(Backend& backend) {
    while (holding_.tape.count < shortest_) {
      for (const Cargo& cargo : to_repeat_) append(backend, cargo);
    }
    return std::move(holding_);
  }

 private:
  Place append(Backend& backend, const Cargo& cargo) {
    Segment& tape = holding_.tape;
    const Place place{{tape.first + tape.count, cargo.length}, first_index_ + static_cast<int>(holding_.places.size())};
    cargo.store(backend, place);
    tape.count += cargo.length;
    return place;
  }

  int64_t shortest_;
  int first_index_;
  Holding holding_;
  std::vector<Cargo> to_repeat_;
};

struct Delivery {
  const Part* part;
  Filling* filling;
  std::optional<Cargo> cargo;  ///< Between reading and storing.
};

}  // namespace

Pool::Pool(const Site& site, ShardPlan plan, std::string what, Fetch fetch)
    : backend_(site.backend),
      reporter_(site.reporter),
      loader_(site.loader),
      plan_(std::move(plan)),
      what_(std::move(what)),
      fetch_(std::move(fetch)),
      examples_(site.ranks.share_of(plan_.request().batch)) {
  lanes_.first = examples_.first / lane_batch();
  lanes_.count = divide_up(examples_.first + examples_.count, lane_batch()) - lanes_.first;
  if (!plan_.has_rounds()) return;
  reporter_.note(fmt::format("The pool holds {} of {} shards of {} at a time, and has had them all by step {}",
                             plan_.lanes(), plan_.shards().size(), what_,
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
  fillings.reserve(lanes_.count);
  for (int64_t lane = 0; lane < lanes_.count; ++lane) fillings.emplace_back(plan_, round % 2 * lanes_.count + lane);

  // A shard of nothing but silence gives way to the one after it.
  for (size_t passed_over = 0; std::ranges::any_of(fillings, &Filling::is_empty); ++passed_over) {
    if (passed_over == plan_.shards().size()) throw Error("there is nothing but silence in {}", what_);
    std::vector<Delivery> deliveries;
    for (auto lane = static_cast<int>(lanes_.first); Filling& filling : fillings) {
      const size_t shard = (plan_.shard_of(round, lane++) + passed_over) % plan_.shards().size();
      if (!filling.is_empty()) continue;
      for (const Part& part : plan_.shards()[shard]) deliveries.push_back({&part, &filling});
    }

    // Parts are read in any order, but stored in the plan's, and each is freed as soon as it is.
    std::mutex storing;
    auto next = deliveries.begin();
    for_each_file(threads, progress, "Reading " + what_, std::ssize(deliveries), [&](int64_t index) {
      if (is_abandoning_) throw Error("the shards are no longer wanted");
      Cargo cargo = fetch_(*deliveries[index].part, loader_->warnings());
      const std::scoped_lock lock(storing);
      deliveries[index].cargo = std::move(cargo);
      for (; next != deliveries.end() && next->cargo; ++next) {
        next->filling->add(backend, *std::exchange(next->cargo, std::nullopt));
      }
    });
  }
  std::vector<Holding> holdings;
  holdings.reserve(fillings.size());
  for (Filling& filling : fillings) holdings.push_back(filling.finish(backend));
  return holdings;
}

}  // namespace quell
