#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/train_options.h"
#include "report/training_page.h"
#include "trainer/run_folder.h"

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
    return "Writes DIR/model.safetensors, the best by validation loss or else the last, DIR/log.jsonl\n"
           "and DIR/report.html.\n\n"
           "  quell train --config recipes/quickstart/train.ini --noisy pairs/noisy --clean pairs/clean --out run/\n"
           "  quell train --config recipes/default/train.ini --speech speech/ --noise noise/ --out run/";
  }

  ExitStatus run(const Context& context) override {
    options_.sources.validate();
    const auto device = options_.device.open(context.reporter);
    options_.resolve(context.settings, *device, context.reporter);
    RunFolder folder(options_.out, options_.config);

    const auto backend = device->open_training_backend(context.threads);
    Task task = options_.sources.load(*backend, options_.config, context.threads, context.reporter);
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
  TrainOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace quell
