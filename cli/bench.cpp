#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/train_options.h"
#include "trainer/benchmark.h"

namespace quell {
namespace {

class BenchCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add_choice("what", subject_, {{"train", Subject::train}}, "the work to time").positional().required();
    settings.add("corpus-frames", corpus_frames_, {1, 1e10},
                 "random frames to draw batches from; 2,000,000 on a GPU and 100,000 on the CPU, unless given");
    training_.declare(settings);
  }

  bool takes_config() const override { return true; }

  std::string_view details() const override {
    return "Times the very step that `quell train` takes, on random data, and prints a line of JSON.\n"
           "It takes the settings of `quell train` and ignores those that name files.\n"
           "A band network's step includes mixing, with rooms unless room-share is 0.\n\n"
           "  quell bench train --config recipes/taslp2015/train.ini --batch 1024";
  }

  ExitStatus run(const Context& context) override {
    const auto device = training_.device.open(context.reporter);
    const TrainConfig& config = training_.config;
    training_.resolve(context.settings, *device, context.reporter);
    const int64_t corpus_frames = corpus_frames_.value_or(device->name() == "cpu" ? 100'000 : 2'000'000);
    const StepTiming step = time_training_step(*device, config, corpus_frames, context.threads);
    std::cout << nlohmann::ordered_json{{"device", device->description()},
                                        {"precision", context.settings.find("precision")->print()},
                                        {"batch", config.batch},
                                        {"step_us", std::round(step.seconds * 1e7) / 10},
                                        {"frames_per_s", std::llround(static_cast<double>(step.frames) / step.seconds)}}
              << '\n';
    return ExitStatus::success;
  }

 private:
  enum class Subject { train };

  Subject subject_ = Subject::train;
  std::optional<int64_t> corpus_frames_;
  TrainOptions training_;
};

}  // namespace

std::unique_ptr<Command> make_bench_command() { return std::make_unique<BenchCommand>(); }

}  // namespace quell
