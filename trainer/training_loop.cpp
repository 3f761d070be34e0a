#include "trainer/training_loop.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/stopwatch.h"

namespace quell {
namespace {

void require_finite(double loss, int64_t step, const std::string& remedy) {
  if (!std::isfinite(loss)) {
    throw Error("training diverged: the loss is not finite at step {}. {}", step, remedy);
  }
}

std::string describe(const LogEntry& entry, double valid_loss) {
  std::string text = fmt::format("epoch {:.1f}, loss {:.4g}", entry.epoch, entry.loss);
  if (std::isfinite(valid_loss)) text += fmt::format(", best valid {:.4g}", valid_loss);
  return text + fmt::format(", {:.0f} frames/s", entry.frames_per_second);
}

}  // namespace

void LoopOptions::declare(Settings& settings) {
  settings.add("log-every", log_every, {1, 1e12}, "steps between the lines of log.jsonl");
  settings.add("valid-every", valid_every, {1, 1e12}, "steps between validations; an epoch, unless given");
}

void run_training(Trainer& trainer, const LoopOptions& options, RunOutput& output, Reporter& reporter) {
  const Schedule& schedule = trainer.schedule();
  const int64_t valid_every = options.valid_every.value_or(schedule.steps_per_epoch);
  double best_loss = std::numeric_limits<double>::infinity();
  std::string status;
  const Stopwatch run_time;
  Stopwatch interval;
  int64_t last_logged = trainer.steps_done();

  while (trainer.steps_done() < schedule.total_steps) {
    trainer.step();
    const int64_t step = trainer.steps_done();
    const bool is_last = step == schedule.total_steps;
    const bool validates = is_last || step % valid_every == 0;
    if (validates || step % options.log_every == 0) {
      LogEntry entry{.step = step,
                     .epoch = static_cast<double>(step) / static_cast<double>(schedule.steps_per_epoch),
                     .loss = trainer.take_mean_loss(),
                     .learning_rate = schedule.rate_at(step - 1)};
      entry.frames_per_second =
          static_cast<double>((step - last_logged) * trainer.frames_per_step()) / interval.seconds();
      entry.seconds = run_time.seconds();
      require_finite(entry.loss, step, options.remedy);
      if (validates) entry.validation = trainer.validate();
      if (entry.validation) require_finite(entry.validation->loss, step, options.remedy);

      const bool is_best = entry.validation && entry.validation->loss < best_loss;
      if (is_best) best_loss = entry.validation->loss;
      if (is_best || (is_last && !entry.validation)) output.keep(trainer.weights());
      interval = Stopwatch();
      last_logged = step;
      output.log(entry);
      status = describe(entry, best_loss);
    }
    reporter.progress("Training", step, schedule.total_steps, status);
  }
}

}  // namespace quell
