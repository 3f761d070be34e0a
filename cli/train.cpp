#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "base/stopwatch.h"
#include "cli/commands.h"
#include "cli/stop_signals.h"
#include "cli/train_options.h"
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

class TrainCommand : public Command {
 public:
  void declare(Settings& settings) override {
    options_.declare(settings);
    settings.find("out")->required();
    outputs_.declare(settings);
  }

  bool takes_config() const override { return true; }

  std::string_view details() const override {
    return "Writes DIR/model.safetensors, the best by validation loss or else the last, DIR/log.jsonl,\n"
           "DIR/report.html, events for TensorBoard and a checkpoint.\n"
           "The same call again resumes, and more steps extend the run.\n"
           "SIGINT, SIGTERM, SIGUSR1 and --time-limit save it and stop with status 75. Under mpirun or\n"
           "srun --mpi=pmix, each process with the same --out takes a GPU and its share of --batch.\n\n"
           "  quell train --config recipes/quickstart/train.ini --noisy pairs/noisy --clean pairs/clean --out run/\n"
           "  quell train --config recipes/default/train.ini --speech speech/ --noise noise/ --out run/";
  }

  ExitStatus run(const Context& context) override {
    catch_stop_signals();
    options_.sources.validate();
    Rank rank(context.reporter, place_of(options_.out));
    const Context own{rank, rank.threads(*context.settings.find("threads"), context.threads), context.settings};
    const auto device = rank.open_device(options_.device);
    const ExitStatus status = run_as(rank.ranks(), *device, own);
    rank.ranks().finish();
    return status;
  }

 private:
  /// Only the leader touches the run's folder.
  ExitStatus run_as(const Ranks& ranks, const Device& device, const Context& context) {
    const std::optional<Checkpoint> earlier = earlier_run(ranks);
    if (earlier) options_.continue_run(*earlier);
    const std::optional<Precision> asked_precision = options_.config.precision;
    options_.resolve(context.settings, device, context.reporter);
    options_.config.require_equal_shares(ranks.count());
    options_.config.pool.fit_cards(ranks.mean(device.memory_mib()), ranks.count());

    std::optional<Checkpoint> checkpoint;
    if (ranks.is_leader()) {
      checkpoint = folder_.emplace(options_.out, options_.config, outputs_, context.reporter)
                       .open_run(identify(asked_precision, earlier, context));
    }
    share(ranks, checkpoint);
    const bool was_complete = checkpoint && checkpoint->state.steps_done == total_steps(checkpoint->steps_per_epoch);
    const bool is_complete = was_complete || train(ranks, device, std::move(checkpoint), context);
    if (folder_) {
      if (!is_complete) folder_->report();
      const char* outcome = was_complete ? "The run is complete already; more steps would extend it. See" : "Wrote";
      context.reporter.note(fmt::format("{} {}", outcome, folder_->model_path().string()));
      folder_.reset();
    }
    return is_complete ? ExitStatus::success : ExitStatus::can_go_on;
  }

  static void share(const Ranks& ranks, std::optional<Checkpoint>& checkpoint) {
    std::string bytes = checkpoint && ranks.count() > 1 ? encode_checkpoint(*checkpoint) : "";
    ranks.broadcast(bytes);
    if (!checkpoint && !bytes.empty()) checkpoint = decode_checkpoint(bytes);
  }

  /// The description of the run in the folder, if there is one, without its arrays.
  std::optional<Checkpoint> earlier_run(const Ranks& ranks) const {
    const std::filesystem::path path = options_.out / RunFolder::kCheckpointName;
    std::optional<Checkpoint> run;
    if (ranks.is_leader() && std::filesystem::is_regular_file(path)) {
      const Checkpoint whole = load_checkpoint(path);
      run = {whole.identity, whole.steps_per_epoch, whole.total_steps, whole.planned_steps};
    }
    share(ranks, run);
    return run;
  }

  RunIdentity identify(std::optional<Precision> asked_precision, const std::optional<Checkpoint>& earlier,
                       const Context& context) const {
    TrainConfig asked = options_.config;
    asked.precision = asked_precision;
    RunIdentity identity =
        identify_run(std::move(asked), options_.loop, options_.sources, context.threads, context.reporter);
    if (options_.init.empty() && earlier && earlier->identity.contains("init"))
      identity["init"] = earlier->identity.at("init");
    return identity;
  }

  int64_t total_steps(int64_t steps_per_epoch) const {
    return options_.config.optimiser_for(steps_per_epoch).schedule.total_steps;
  }

  bool should_stop() const {
    return was_asked_to_stop() || since_start_.seconds() >= 60 * options_.time_limit_minutes.value_or(INFINITY);
  }

  /// Returns whether it took the last step.
  bool train(const Ranks& ranks, const Device& device, std::optional<Checkpoint> checkpoint, const Context& context) {
    TrainConfig& config = options_.config;
    if (checkpoint) config.initial = checkpoint->state.weights;
    const auto backend = device.open_training_backend(context.threads);
    const auto exchange = options_.sums.open(*backend, ranks);
    TaskContext task_context(device, *backend, context.threads, context.reporter, {ranks, exchange.get()});
    auto [task, recordings] = load_task(task_context, options_.sources, config);
    if (const std::string fusion = task.learner->describe_fusion(); !fusion.empty()) context.reporter.note(fusion);
    const OptimiserOptions optimiser = config.optimiser_for(task.dataset->steps_per_epoch());
    const Schedule& schedule = optimiser.schedule;
    Trainer trainer(*backend, std::move(task), optimiser, task_context);
    if (folder_)
      folder_->monitor(
          {config.model, std::move(recordings), context.threads, {schedule.total_steps, values_of(context.settings)}});

    Checkpointing checkpointing{.save =
                                    [&](TrainerState state, const RunRecord& record) {
                                      if (folder_) folder_->save(schedule, std::move(state), record);
                                    },
                                .should_stop = [this] { return should_stop(); }};
    if (checkpoint) {
      trainer.restore(checkpoint->state);
      checkpointing.resumed = checkpoint->record;
      checkpoint.reset();
      context.reporter.note(fmt::format("Resuming after step {}", trainer.steps_done()));
    }
    if (const auto names = config.without_effect(context.settings); !names.empty())
      context.reporter.warn(fmt::format("no effect with this network and kind of data: {}", fmt::join(names, ", ")));
    context.reporter.note(fmt::format("Training for {} steps on {} ({}){}", schedule.total_steps, device.name(),
                                      device.description(),
                                      ranks.count() > 1 ? fmt::format(", as one of {} ranks", ranks.count()) : ""));
    LastWeights unused;
    const RunRecord record =
        run_training(trainer, options_.loop_for(schedule.steps_per_epoch),
                     folder_ ? static_cast<RunOutput&>(*folder_) : unused, context.reporter, checkpointing);

    if (trainer.steps_done() == schedule.total_steps) {
      if (record.best_step == 0) {
        context.reporter.warn(
            "no step did better in validation than the starting model, so that is the result. Try a lower "
            "learning-rate");
      }
      return true;
    }
    context.reporter.note(fmt::format("Stopped after step {} of {}; the same call goes on from there",
                                      trainer.steps_done(), schedule.total_steps));
    return false;
  }

  Stopwatch since_start_;
  TrainOptions options_;
  Outputs outputs_{"train"};
  std::optional<RunFolder> folder_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace quell
