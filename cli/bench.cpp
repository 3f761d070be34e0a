#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/model_choice.h"
#include "enhance/timing/hop_timing.h"
#include "nnet/cpu/instruction_set.h"
#include "trainer/benchmark.h"
#include "trainer/run/train_options.h"

namespace quell {
namespace {

double rounded(double value) { return std::round(value * 10) / 10; }

class BenchCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings
        .add_choice("what", subject_, {{"train", Subject::train}, {"enhance", Subject::enhance}}, "the work to time")
        .positional()
        .required();
    settings.add("corpus-frames", corpus_frames_, {1, 1e10},
                 "random frames to draw batches from; 2,000,000 on a GPU and 100,000 on the CPU, unless given");
    settings.add("draw-batches", draws_batches_, "include mixing or gathering; else every step has the same batch");
    settings.add("model", model_.name, "MODEL", "the model to enhance with; live, unless given");
    settings.add("seconds", seconds_, {0.1, 1e5}, "how much audio to enhance");
    training_.declare(settings);
  }

  bool takes_config() const override { return true; }

  std::string_view details() const override {
    return "train: times the very step that `quell train` takes, on random data, and prints a line of JSON.\n"
           "It takes the settings of `quell train` and ignores those that name files.\n"
           "A band network's step includes mixing, with rooms unless room-share is 0.\n\n"
           "enhance: times a live stream on one core, hop by hop, at 48 kHz or a dense model's own rate.\n"
           "With --config or keys such as --width, the model is an untrained one of that shape.\n\n"
           "  quell bench enhance\n"
           "  quell bench train --config recipes/taslp2015/train.ini --batch 1024";
  }

  ExitStatus run(const Context& context) override {
    fmt::print("{}\n", (subject_ == Subject::train ? time_training(context) : time_enhancing(context)).dump());
    return ExitStatus::success;
  }

 private:
  enum class Subject { train, enhance };

  nlohmann::ordered_json time_training(const Context& context) {
    if (context.settings.find("model")->was_given()) throw UsageError("bench train takes --config, not --model");
    const auto device = training_.device.open(context.reporter);
    const TrainConfig& config = training_.config;
    training_.resolve(context.settings, *device, context.reporter);
    const int64_t corpus_frames = corpus_frames_.value_or(device->name() == "cpu" ? 100'000 : 2'000'000);
    const StepTiming step = time_training_step(*device, config, corpus_frames, draws_batches_, context.threads);
    return {{"device", device->description()},
            {"precision", context.settings.find("precision")->print()},
            {"batch", config.batch},
            {"step_us", rounded(step.seconds * 1e6)},
            {"frames_per_s", std::llround(static_cast<double>(step.frames) / step.seconds)}};
  }

  nlohmann::ordered_json time_enhancing(const Context& context) {
    const auto was_given = [&](const char* name) { return context.settings.find(name)->was_given(); };
    ModelConfig shape = training_.config.model;
    Settings shape_keys;
    shape.declare(shape_keys);
    const bool is_untrained = was_given("config") || std::ranges::any_of(shape_keys.all(), [&](const Setting& key) {
                                return was_given(key.name.c_str());
                              });
    if (is_untrained && was_given("model")) throw UsageError("give --model or a shape, not both");
    if (training_.device.kind == DeviceChoice::Kind::cuda) throw UsageError("bench enhance times one core of the CPU");
    const auto device = open_cpu();
    const auto backend = device->open_backend(1);
    if (is_untrained) training_.resolve(context.settings, *device, context.reporter);
    const auto denoiser = is_untrained ? make_denoiser(*backend, untrained_model(training_.config.model))
                                       : chosen_denoiser(*backend, model_.load(true));
    denoiser->require_causal();
    const HopTiming hop = time_hops(*denoiser, *backend, seconds_);
    return {{"instructions", choose_instruction_set()},
            {"rate", hop.framing.rate},
            {"delay_ms", rounded(1e3 * hop.delay / hop.framing.rate)},
            {"times_real_time", rounded(hop.framing.hop / hop.mean_seconds / hop.framing.rate)},
            {"median_hop_us", rounded(hop.median_seconds * 1e6)},
            {"slowest_hop_us", rounded(hop.slowest_seconds * 1e6)}};
  }

  Subject subject_ = Subject::train;
  std::optional<int64_t> corpus_frames_;
  bool draws_batches_ = true;
  ModelChoice model_;
  double seconds_ = 60;
  TrainOptions training_;
};

}  // namespace

std::unique_ptr<Command> make_bench_command() { return std::make_unique<BenchCommand>(); }

}  // namespace quell
