#include "base/error.h"
#include "cli/commands.h"
#include "cli/train_options.h"
#include "report/training_page.h"
#include "trainer/dense_task.h"
#include "trainer/run_folder.h"

namespace quell {
namespace {

class TrainCommand : public Command {
 public:
  void declare(Settings& settings) override {
    options_.declare(settings);
    for (const char* name : {"out", "noisy", "clean"}) settings.find(name)->required();
  }

  bool takes_config() const override { return true; }

  std::string_view details() const override {
    return "Writes DIR/model.safetensors, the best by validation loss or else the last, DIR/log.jsonl\n"
           "and DIR/report.html.\n\n"
           "  quell train --config recipes/quickstart/train.ini --noisy pairs/noisy --clean pairs/clean --out run/";
  }

  ExitStatus run(const Context& context) override {
    if (options_.valid_noisy.empty() != options_.valid_clean.empty()) {
      throw UsageError("give both --valid-noisy and --valid-clean, or neither");
    }
    const auto device = options_.device.open(context.reporter);
    options_.config.resolve(context.settings, *device, context.reporter);
    RunFolder folder(options_.out, options_.config);

    const auto backend = device->open_training_backend(context.threads);
    Task task = load_task(*backend, context);
    const OptimiserOptions optimiser = options_.config.optimiser_for(task.dataset->steps_per_epoch());
    Trainer trainer(*backend, std::move(task), optimiser);
    context.reporter.note(fmt::format("Training for {} steps on {} ({})", optimiser.schedule.total_steps,
                                      device->name(), device->description()));
    run_training(trainer, options_.loop, folder, context.reporter);
    write_training_page(options_.out, context.settings);
    context.reporter.note(fmt::format("Wrote {}", folder.model_path().string()));
    return ExitStatus::success;
  }

 private:
  Task load_task(TrainingBackend& backend, const Context& context) const {
    ThreadPool pool(context.threads);
    const auto load = [&](const std::filesystem::path& noisy, const std::filesystem::path& clean) {
      return load_frame_pairs(noisy, clean, options_.config.model, pool, context.reporter);
    };
    // The small set first, so that a fault in it is found at once.
    std::vector<FramePair> validation;
    if (!options_.valid_noisy.empty()) validation = load(options_.valid_noisy, options_.valid_clean);
    return make_dense_task(backend, options_.config, load(options_.noisy, options_.clean), std::move(validation), pool,
                           context.reporter);
  }

  TrainOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace quell
