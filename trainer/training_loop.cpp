#include "trainer/training_loop.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/stopwatch.h"

namespace quell {
namespace {

constexpr int kCheckpointMinutes = 5;

bool is_finite(const Weights& weights) {
  return std::ranges::all_of(weights.arrays(), [](const auto& named) {
    return std::ranges::all_of(named.second.values, [](float value) { return std::isfinite(value); });
  });
}

std::string describe(const LogEntry& entry, const RunRecord& record) {
  std::string text = fmt::format("epoch {:.1f}, loss {:.4g}", entry.epoch, entry.loss);
  if (record.best_loss) text += fmt::format(", best valid {:.4g}", *record.best_loss);
  return text + fmt::format(", {:.0f} frames/s", entry.frames_per_second);
}

class Loop {
 public:
  Loop(Trainer& trainer, const LoopOptions& options, RunOutput& output, const Checkpointing& checkpointing)
      : trainer_(trainer),
        schedule_(trainer.schedule()),
        options_(options),
        output_(output),
        checkpointing_(checkpointing),
        record_(checkpointing.resumed.value_or(RunRecord())),
        earlier_seconds_(record_.seconds),
        timed_from_step_(trainer.steps_done()) {}

  RunRecord run(Reporter& reporter) {
    // The first weights may have taken hours of pre-training.
    if (checkpointing_.save && !checkpointing_.resumed) save();
    if (options_.validates_start && step() == 0 && !record_.best_loss) validate_start();
    const int64_t valid_every = options_.valid_every.value_or(schedule_.steps_per_epoch);
    for (bool stops = is_complete(); !stops;) {
      trainer_.step();
      const bool validates = is_complete() || step() % valid_every == 0;
      if (validates || step() % options_.log_every == 0) log(validates);
      stops = is_complete();
      if (checkpointing_.save) {
        // Signals and clocks differ from rank to rank, and one rank's word is enough.
        std::array<double, 2> votes{checkpointing_.should_stop() ? 1.0 : 0.0, is_checkpoint_due() ? 1.0 : 0.0};
        trainer_.ranks().sum(votes);
        stops = stops || votes[0] > 0;
        if (stops || votes[1] > 0) save();
      }
      reporter.progress("Training", step(), schedule_.total_steps, status_);
    }
    return record_;
  }

 private:
  int64_t step() const { return trainer_.steps_done(); }
  bool is_complete() const { return step() >= schedule_.total_steps; }
  double seconds() const { return earlier_seconds_ + run_time_.seconds(); }

  bool is_checkpoint_due() const {
    if (options_.checkpoint_every) return step() % *options_.checkpoint_every == 0;
    return since_checkpoint_.seconds() >= 60 * kCheckpointMinutes;
  }

  void require_finite(bool holds) const {
    if (!holds) throw Error("training diverged: the loss is not finite at step {}. {}", step(), options_.remedy);
  }

  void log(bool validates) {
    LogEntry entry{.step = step(),
                   .epoch = static_cast<double>(step()) / static_cast<double>(schedule_.steps_per_epoch),
                   .loss = trainer_.take_mean_loss(),
                   .learning_rate = schedule_.rate_at(step() - 1)};
    entry.frames_per_second = static_cast<double>((step() - timed_from_step_) * trainer_.frames_per_step()) /
                              (interval_.seconds() - seconds_saving_);
    entry.seconds = seconds();
    require_finite(std::isfinite(entry.loss));
    if (validates) validate(entry);
    if (is_complete() && !entry.validation) output_.keep(trainer_.weights());
    restart_interval();
    output_.log(entry);
    status_ = describe(entry, record_);
  }

  void validate(LogEntry& entry) {
    entry.validation = trainer_.validate();
    if (!entry.validation) return;
    require_finite(std::isfinite(entry.validation->loss));
    entry.validated_weights = trainer_.weights();
    if (entry.validation->loss >= record_.best_loss.value_or(INFINITY)) return;
    record_.best_loss = entry.validation->loss;
    record_.best_step = step();
    output_.keep(entry.validated_weights);
  }

  void validate_start() {
    LogEntry entry{.seconds = seconds()};
    validate(entry);
    if (entry.validation) output_.log(entry);
    restart_interval();
  }

  void restart_interval() {
    interval_ = Stopwatch();
    seconds_saving_ = 0;
    timed_from_step_ = step();
  }

  void save() {
    require_finite(std::isfinite(trainer_.loss_sum().total));
    const Stopwatch saving;
    TrainerState state = trainer_.state();
    // The last update shows in no loss yet.
    require_finite(is_finite(state.weights) && is_finite(state.optimiser));
    record_.seconds = seconds();
    checkpointing_.save(std::move(state), record_);
    seconds_saving_ += saving.seconds();
    since_checkpoint_ = Stopwatch();
  }

  Trainer& trainer_;
  const Schedule& schedule_;
  const LoopOptions& options_;
  RunOutput& output_;
  const Checkpointing& checkpointing_;
  RunRecord record_;
  double earlier_seconds_;
  Stopwatch run_time_, since_checkpoint_, interval_;
  int64_t timed_from_step_;    // Where `interval_` began.
  double seconds_saving_ = 0;  // Within `interval_`.
  std::string status_;
};

}  // namespace

void LoopOptions::declare(Settings& settings) {
  settings.add("log-every", log_every, {1, 1e12}, "steps between the lines of log.jsonl");
  settings.add("valid-every", valid_every, {1, 1e12}, "steps between validations; about an epoch, unless given");
  settings.add("checkpoint-every", checkpoint_every, {1, 1e12},
               fmt::format("steps between checkpoints; {} minutes, unless given", kCheckpointMinutes));
}

RunRecord run_training(Trainer& trainer, const LoopOptions& options, RunOutput& output, Reporter& reporter,
                       const Checkpointing& checkpointing) {
  trainer.prepare();
  return Loop(trainer, options, output, checkpointing).run(reporter);
}

}  // namespace quell
