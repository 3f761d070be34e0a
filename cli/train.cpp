#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/stopwatch.h"
#include "cli/commands.h"
#include "cli/stop_signals.h"
#include "cli/train_options.h"
#include "report/training_page.h"
#include "trainer/run_folder.h"
#include "trainer/run_identity.h"

namespace quell {
namespace {

class TrainCommand : public Command {
 public:
  void declare(Settings& settings) override {
    options_.declare(settings);
    settings.find("out")->required();
  }

  bool takes_config() const override { return true; }

  std::string_view details() const override {
    return "Writes DIR/model.safetensors, the best by validation loss or else the last, DIR/log.jsonl,\n"
           "DIR/report.html and a checkpoint. The same call again resumes, and more steps extend the run.\n"
           "SIGINT, SIGTERM, SIGUSR1 and --time-limit save it and stop with status 75.\n\n"
           "  quell train --config recipes/quickstart/train.ini --noisy pairs/noisy --clean pairs/clean --out run/\n"
           "  quell train --config recipes/default/train.ini --speech speech/ --noise noise/ --out run/";
  }

  ExitStatus run(const Context& context) override {
    catch_stop_signals();
    options_.sources.validate();
    const auto device = options_.device.open(context.reporter);
    const std::optional<Precision> asked_precision = options_.config.precision;
    options_.resolve(context.settings, *device, context.reporter);

    RunFolder folder(options_.out, options_.config, context.reporter);
    std::optional<Checkpoint> checkpoint = folder.open_run(identify(asked_precision, context));
    const bool was_complete = checkpoint && checkpoint->state.steps_done == total_steps(checkpoint->steps_per_epoch);
    const bool is_complete = was_complete || train(*device, folder, std::move(checkpoint), context);
    write_training_page(options_.out, context.settings);
    const char* outcome = was_complete ? "The run is complete already; more steps would extend it. See" : "Wrote";
    context.reporter.note(fmt::format("{} {}", outcome, folder.model_path().string()));
    return is_complete ? ExitStatus::success : ExitStatus::can_go_on;
  }

 private:
  RunIdentity identify(std::optional<Precision> asked_precision, const Context& context) const {
    TrainConfig asked = options_.config;
    asked.precision = asked_precision;
    return identify_run(std::move(asked), options_.loop, options_.sources, context.threads, context.reporter);
  }

  int64_t total_steps(int64_t steps_per_epoch) const {
    return options_.config.optimiser_for(steps_per_epoch).schedule.total_steps;
  }

  bool should_stop() const {
    return was_asked_to_stop() || since_start_.seconds() >= 60 * options_.time_limit_minutes.value_or(INFINITY);
  }

  /// Returns whether it took the last step.
  bool train(const Device& device, RunFolder& folder, std::optional<Checkpoint> checkpoint, const Context& context) {
    TrainConfig& config = options_.config;
    if (checkpoint) config.initial = checkpoint->state.weights;
    const auto backend = device.open_training_backend(context.threads);
    Task task = options_.sources.load(*backend, config, context.threads, context.reporter);
    const OptimiserOptions optimiser = config.optimiser_for(task.dataset->steps_per_epoch());
    const Schedule& schedule = optimiser.schedule;
    Trainer trainer(*backend, std::move(task), optimiser);

    Checkpointing checkpointing{
        .save = [&](TrainerState state, const RunRecord& record) { folder.save(schedule, std::move(state), record); },
        .should_stop = [this] { return should_stop(); }};
    if (checkpoint) {
      trainer.restore(checkpoint->state);
      checkpointing.resumed = checkpoint->record;
      checkpoint.reset();
      context.reporter.note(fmt::format("Resuming after step {}", trainer.steps_done()));
    }
    context.reporter.note(
        fmt::format("Training for {} steps on {} ({})", schedule.total_steps, device.name(), device.description()));
    options_.loop.remedy += ", with another --out; this one keeps its last good checkpoint";
    run_training(trainer, options_.loop, folder, context.reporter, checkpointing);

    if (trainer.steps_done() == schedule.total_steps) return true;
    context.reporter.note(fmt::format("Stopped after step {} of {}; the same call goes on from there",
                                      trainer.steps_done(), schedule.total_steps));
    return false;
  }

  Stopwatch since_start_;
  TrainOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace quell
