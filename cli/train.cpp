#include "cli/commands.h"
#include "cli/stop_signals.h"
#include "trainer/run/run.h"

namespace quell {
namespace {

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
    const bool is_complete =
        train_in_folder(options_, context.settings, outputs_, context.threads, context.reporter, was_asked_to_stop);
    return is_complete ? ExitStatus::success : ExitStatus::can_go_on;
  }

 private:
  TrainOptions options_;
  Outputs outputs_{"train"};
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace quell
