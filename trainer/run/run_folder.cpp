#include "trainer/run/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/read_file.h"
#include "io/output_file.h"
#include "io/paths.h"
#include "nnet/file/model_file.h"
#include "trainer/run/run_identity.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// A run that was killed while it wrote may have left an OutputFile as large as a checkpoint.
void remove_partial_files(const fs::path& folder) {
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.filename().string().starts_with(".quell-") && path.extension() == ".part") fs::remove(path);
  }
}

}  // namespace

RunFolder::RunFolder(fs::path folder, const TrainConfig& config, Outputs& outputs, Reporter& reporter)
    : folder_(std::move(folder)), config_(config), reporter_(reporter) {
  if (!fs::exists(folder_)) return;
  if (!fs::is_directory(folder_)) throw FileError(folder_, "is not a folder");
  if (fs::exists(model_path()) && !fs::exists(checkpoint_path()) && !outputs.overwrites()) {
    throw UsageError("{} holds a model but no checkpoint to go on from; choose another --out", folder_.string());
  }
  // These change all the time, so no ledger lists them: they are known by what they hold.
  for (const auto& [name, mark] : {std::pair{RunMonitor::kLogName, R"("frames_per_s":)"},
                                   {RunMonitor::kEventsName, EventFile::kMark},
                                   {RunMonitor::kReportName, "<title>Training of "}}) {
    const fs::path path = folder_ / name;
    // A kill may have cut short the start of one that grows.
    if (name != std::string_view(RunMonitor::kReportName) && fs::exists(checkpoint_path())) continue;
    if (is_file(path) && read_file(path).find(mark) == std::string::npos) outputs.claim(path);
  }
  lock();
}

// The system lifts the lock when the process ends in any way. It is on a file, since NFS does not share a folder's.
void RunFolder::lock() {
  const fs::path path = folder_ / ".lock";
  lock_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock_) throw FileError(folder_, "cannot be written: {}", last_system_error());
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) throw FileError(folder_, "is in use by another run");
  reporter_.warn(fmt::format("{} cannot be locked against other runs: {}", folder_.string(), last_system_error()));
}

std::optional<Checkpoint> RunFolder::open_run(RunIdentity identity) {
  identity_ = std::move(identity);
  if (!lock_) return std::nullopt;
  remove_partial_files(folder_);
  if (!fs::exists(checkpoint_path())) return std::nullopt;

  Checkpoint checkpoint = load_checkpoint(checkpoint_path());
  require_same_run(checkpoint);
  const bool has_model = checkpoint.state.steps_done > 0 || checkpoint.record.best_loss;
  logged_step_ = has_model ? checkpoint.state.steps_done : -1;
  if (checkpoint.record.best_loss) kept_ = std::make_shared<Weights>(checkpoint.best_weights);
  if (has_model) write_model(checkpoint.model_weights());
  return checkpoint;
}

void RunFolder::monitor(RunMonitor::Setup setup) {
  monitor_setup_ = std::move(setup);
  if (logged_step_) monitor_.emplace(folder_, *logged_step_, std::move(monitor_setup_));
}

void RunFolder::require_same_run(const Checkpoint& checkpoint) const {
  std::string changes = describe_changes(checkpoint.identity, identity_);
  const int64_t total = config_.optimiser_for(checkpoint.steps_per_epoch).schedule.total_steps;
  if (changes.empty() && total < checkpoint.total_steps) {
    changes = fmt::format("{} would shorten it from {} steps to {}", config_.steps ? "steps" : "epochs",
                          checkpoint.total_steps, total);
  }
  if (!changes.empty()) {
    throw UsageError("the run in {} cannot go on: {}. Undo that, or choose another --out", folder_.string(), changes);
  }
}

void RunFolder::log(const LogEntry& entry) { monitor_.value().log(entry, kept_); }

void RunFolder::keep(Weights weights) {
  kept_ = std::make_shared<Weights>(std::move(weights));
  write_model(*kept_);
}

void RunFolder::save(const Schedule& schedule, TrainerState state, const RunRecord& record) {
  if (!lock_) {
    fs::create_directories(folder_);
    lock();
    if (fs::exists(checkpoint_path())) throw FileError(folder_, "was taken by another run while this one started");
  }
  if (monitor_) monitor_->sync();
  const Checkpoint checkpoint{.identity = identity_,
                              .steps_per_epoch = schedule.steps_per_epoch,
                              .total_steps = schedule.total_steps,
                              .planned_steps = config_.pool.planned_steps,
                              .state = std::move(state),
                              .record = record,
                              .best_weights = record.best_loss ? *kept_ : Weights()};
  write_file(checkpoint_path(), encode_checkpoint(checkpoint));
  if (checkpoint.state.steps_done > 0) write_model(checkpoint.model_weights());
  if (!monitor_) monitor_.emplace(folder_, -1, std::move(monitor_setup_));
}

// A file that is right already keeps its date, by which scripts judge what to do again.
void RunFolder::write_model(const Weights& weights) {
  Settings training;
  TrainConfig recorded = config_;
  recorded.declare_training(training);
  const std::string bytes = encode_model({config_.model, weights}, training);
  if (!fs::exists(model_path()) || read_file(model_path()) != bytes) write_file(model_path(), bytes);
}

}  // namespace quell
