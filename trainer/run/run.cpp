#include "trainer/run/run.h"

#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "base/stopwatch.h"
#include "io/paths.h"
#include "trainer/ranks/rank.h"
#include "trainer/run/run_folder.h"
#include "trainer/run/run_identity.h"
#include "trainer/task_loader.h"

namespace quell {
namespace {

NamedValues values_of(const Settings& settings) {
  NamedValues values;
  for (const Setting& setting : settings.all()) {
    if (auto value = setting.print(); !value.empty()) values.emplace_back(setting.name, std::move(value));
  }
  return values;
}

/// One rank's part in a run. Only the leader touches the run's folder.
class Run {
 public:
  Run(TrainOptions& options, const Settings& given, Rank& rank, const Device& device, int threads)
      : options_(options), given_(given), ranks_(rank.ranks()), reporter_(rank), device_(device), threads_(threads) {}

  /// Returns whether the run is complete.
  bool go_on(Outputs& outputs, FunctionRef<bool()> should_stop) {
    std::optional<Checkpoint> checkpoint = open(outputs);
    const bool was_complete =
        checkpoint &&
        checkpoint->state.steps_done == options_.config.optimiser_for(checkpoint->steps_per_epoch).schedule.total_steps;
    const bool is_complete = was_complete || train(std::move(checkpoint), should_stop);
    if (folder_) {
      if (!is_complete) folder_->report();
      const char* outcome = was_complete ? "The run is complete already; more steps would extend it. See" : "Wrote";
      reporter_.note(fmt::format("{} {}", outcome, folder_->model_path().string()));
    }
    return is_complete;
  }

 private:
  /// Completes the options, and gives the checkpoint to go on from, if there is one.
  std::optional<Checkpoint> open(Outputs& outputs) {
    const std::optional<Checkpoint> earlier = earlier_run();
    if (earlier) options_.continue_run(*earlier);
    TrainConfig& config = options_.config;
    const std::optional<Precision> asked_precision = config.precision;
    options_.resolve(given_, device_, reporter_);
    config.require_equal_shares(ranks_.count());
    config.pool.fit_cards(ranks_.mean(device_.memory_mib()), ranks_.count());

    std::optional<Checkpoint> checkpoint;
    if (ranks_.is_leader())
      checkpoint =
          folder_.emplace(options_.out, config, outputs, reporter_).open_run(identify(asked_precision, earlier));
    broadcast(checkpoint);
    return checkpoint;
  }

  void broadcast(std::optional<Checkpoint>& checkpoint) const {
    std::string bytes = checkpoint && ranks_.count() > 1 ? encode_checkpoint(*checkpoint) : "";
    ranks_.broadcast(bytes);
    if (!checkpoint && !bytes.empty()) checkpoint = decode_checkpoint(bytes);
  }

  /// The description of the run in the folder, if there is one, without its arrays.
  std::optional<Checkpoint> earlier_run() const {
    const std::filesystem::path path = options_.out / RunFolder::kCheckpointName;
    std::optional<Checkpoint> run;
    if (ranks_.is_leader() && std::filesystem::is_regular_file(path)) {
      const Checkpoint whole = load_checkpoint(path);
      run = {whole.identity, whole.steps_per_epoch, whole.total_steps, whole.planned_steps};
    }
    broadcast(run);
    return run;
  }

  RunIdentity identify(std::optional<Precision> asked_precision, const std::optional<Checkpoint>& earlier) const {
    TrainConfig asked = options_.config;
    asked.precision = asked_precision;
    RunIdentity identity = identify_run(std::move(asked), options_.loop, options_.sources, threads_, reporter_);
    if (options_.init.empty() && earlier && earlier->identity.contains("init"))
      identity["init"] = earlier->identity.at("init");
    return identity;
  }

  /// Returns whether it took the last step.
  bool train(std::optional<Checkpoint> checkpoint, FunctionRef<bool()> should_stop) {
    TrainConfig& config = options_.config;
    if (checkpoint) config.initial = checkpoint->state.weights;
    const auto backend = device_.open_training_backend(threads_);
    const auto exchange = options_.sums.open(*backend, ranks_);
    TaskContext context(device_, *backend, threads_, reporter_, {ranks_, exchange.get()});
    auto [task, recordings] = load_task(context, options_.sources, config);
    if (const std::string fusion = task.learner->describe_fusion(); !fusion.empty()) reporter_.note(fusion);
    const OptimiserOptions optimiser = config.optimiser_for(task.dataset->steps_per_epoch());
    const Schedule& schedule = optimiser.schedule;
    Trainer trainer(*backend, std::move(task), optimiser, context);
    if (folder_)
      folder_->monitor({config.model, std::move(recordings), threads_, {schedule.total_steps, values_of(given_)}});

    const auto save = [&](TrainerState state, const RunRecord& record) {
      if (folder_) folder_->save(schedule, std::move(state), record);
    };
    Checkpointing checkpointing{.save = save, .should_stop = should_stop};
    if (checkpoint) {
      trainer.restore(checkpoint->state);
      checkpointing.resumed = checkpoint->record;
      checkpoint.reset();
      reporter_.note(fmt::format("Resuming after step {}", trainer.steps_done()));
    }
    announce(schedule);
    LastWeights unused;
    const RunRecord record =
        run_training(trainer, options_.loop_for(schedule.steps_per_epoch),
                     folder_ ? static_cast<RunOutput&>(*folder_) : unused, reporter_, checkpointing);

    const bool is_complete = trainer.steps_done() == schedule.total_steps;
    if (!is_complete) {
      reporter_.note(fmt::format("Stopped after step {} of {}; the same call goes on from there", trainer.steps_done(),
                                 schedule.total_steps));
    } else if (record.best_step == 0) {
      reporter_.warn(
          "no step did better in validation than the starting model, so that is the result. Try a lower learning-rate");
    }
    return is_complete;
  }

  void announce(const Schedule& schedule) const {
    if (const auto names = options_.config.without_effect(given_); !names.empty())
      reporter_.warn(fmt::format("no effect with this network and kind of data: {}", fmt::join(names, ", ")));
    reporter_.note(fmt::format("Training for {} steps on {} ({}){}", schedule.total_steps, device_.name(),
                               device_.description(),
                               ranks_.count() > 1 ? fmt::format(", as one of {} ranks", ranks_.count()) : ""));
  }

  TrainOptions& options_;
  const Settings& given_;
  const Ranks& ranks_;
  Reporter& reporter_;
  const Device& device_;
  int threads_;
  std::optional<RunFolder> folder_;
};

}  // namespace

bool train_in_folder(TrainOptions& options, const Settings& given, Outputs& outputs, int threads, Reporter& reporter,
                     bool (*is_asked_to_stop)()) {
  const Stopwatch since_start;
  const auto should_stop = [&] {
    return is_asked_to_stop() || since_start.seconds() >= 60 * options.time_limit_minutes.value_or(INFINITY);
  };
  options.sources.validate();
  Rank rank(reporter, place_of(options.out));
  const auto device = rank.open_device(options.device);
  const bool is_complete =
      Run(options, given, rank, *device, rank.threads(*given.find("threads"), threads)).go_on(outputs, should_stop);
  rank.ranks().finish();
  return is_complete;
}

}  // namespace quell
