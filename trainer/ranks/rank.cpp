#include "trainer/ranks/rank.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "io/module.h"

namespace quell {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? std::nullopt : to_number<int>(value);
}

/// As Open MPI's mpirun, MPICH's and Slurm's srun tell it. An mpirun may run within an srun, and srun starts unrelated
/// tasks unless it serves MPI.
int launched_for_mpi() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const auto count = number_in(name)) return *count;
  }
  return number_in("PMIX_RANK") ? number_in("SLURM_STEP_NUM_TASKS").value_or(1) : 1;
}

/// A process on its own, which shares its machine's cards and cores with others.
class Neighbour final : public Ranks {
 public:
  explicit Neighbour(Place place) : place_(place) {}
  Place local_place() const override { return place_; }

 private:
  Place place_;
};

std::unique_ptr<Ranks> start_mpi(int launched) {
  // Global, since MPI's own plug-ins look for it there.
  std::unique_ptr<Ranks> ranks(load_module<RanksModuleEntry>("MPI", kRanksModuleEntry, RTLD_NOW | RTLD_GLOBAL));
  if (ranks->count() != launched) {
    throw Error(
        "{} processes were started, but MPI sees {}. Use the mpirun that Quell was built for, or srun --mpi=pmix",
        launched, ranks->count());
  }
  return ranks;
}

std::unique_ptr<Ranks> join_ranks(const std::string& output, Reporter& reporter) {
  const int launched = launched_for_mpi();
  if (launched <= 1) {
    const int tasks = number_in("SLURM_STEP_NUM_TASKS").value_or(1);
    if (tasks <= 1) return std::make_unique<Ranks>();
    reporter.note(
        fmt::format("Running on its own, as one of {} tasks of srun; --mpi=pmix would make them one run", tasks));
    return std::make_unique<Neighbour>(Ranks::Place{number_in("SLURM_LOCALID").value_or(0)});
  }
  std::unique_ptr<Ranks> ranks = start_mpi(launched);
  std::string leaders = output;
  ranks->broadcast(leaders);
  double alike = leaders == output ? 1 : 0;
  ranks->sum({&alike, 1});
  if (alike == launched) return ranks;
  if (alike > 1) throw UsageError("give all {} processes the same --out, for one run, or each its own", launched);
  reporter.note(fmt::format("Running on its own, since the {} processes differ in --out", launched));
  ranks->finish();
  return std::make_unique<Neighbour>(ranks->local_place());
}

}  // namespace

Rank::Rank(Reporter& reporter, const std::string& output) : reporter_(reporter), ranks_(join_ranks(output, reporter)) {}

std::unique_ptr<Device> Rank::open_device(const DeviceChoice& choice) {
  auto device = choice.open(*this, ranks_->local_place().index);
  const double share_on_cpu = ranks_->mean(device->name() == "cpu" ? 1 : 0);
  if (share_on_cpu > 0 && share_on_cpu < 1) throw Error("only some ranks have a GPU; --device cuda will say why");
  return device;
}

int Rank::threads(const Setting& setting, int value) const {
  if (setting.was_given()) return value;
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / ranks_->local_place().count, 1, value);
}

void Rank::note(std::string_view message) {
  if (ranks_->is_leader()) reporter_.note(message);
}

void Rank::warn(std::string_view message) {
  reporter_.warn(ranks_->is_leader() ? std::string(message)
                                     : fmt::format("rank {}: {}", ranks_->place().index, message));
}

void Rank::progress(std::string_view task, int64_t done, int64_t total, std::string_view detail) {
  if (ranks_->is_leader()) reporter_.progress(task, done, total, detail);
}

}  // namespace quell
