
#include <algorithm>

#include "base/error.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/model_choice.h"
#include "enhance/files/enhance_folder.h"
#include "enhance/files/enhance_recordings.h"
#include "io/file_hash.h"
#include "trainer/devices.h"

namespace quell {
namespace {

/// All that decides the output but the input, by which a rerun knows what is stale.
std::string describe_call(const Settings& settings, const std::optional<Model>& model) {
  constexpr std::array kOfNoEffect{"in",        "out",    "model", "spectra", "residual", "speech-times",
                                   "overwrite", "device", "batch", "threads", "quiet"};
  // A model counts by its weights, since a new build may have others under the same name.
  std::string text = fmt::format("{} {}", version(), model ? hash_of_text(encode_model(*model)) : 0);
  for (const Setting& setting : settings.all()) {
    if (std::ranges::count(kOfNoEffect, setting.name) == 0)
      text += fmt::format(" {}={}", setting.name, setting.print());
  }
  return text;
}

class EnhanceCommand : public Command {
 public:
  void declare(Settings& settings) override {
    options_.declare(settings);
    settings.section("Model");
    model_.declare(settings);
    settings.section("General");
    outputs_.declare(settings);
    settings.find("overwrite")->help = "replace outputs that exist, even the input";
    device_.declare(settings);
    settings.find("device")->help = "where to compute; auto takes a GPU only for a large folder";
  }

  std::string_view details() const override {
    return "Only the sound changes: the output has the input's length, timing, rate, channels, tags and other tracks.\n"
           "In a folder, a second call does only what is missing or stale. Ctrl-C ends a recording from a pipe.\n\n"
           "  quell enhance noisy.wav clean.wav\n"
           "  quell enhance interviews/ cleaned/ --limit 15 --model run/model.safetensors\n"
           "  arecord -f S16_LE -r 48000 | quell enhance - - | aplay";
  }

  ExitStatus run(const Context& context) override {
    options_.validate();
    const EnhancePaths& paths = options_.paths;
    outputs_.add_input(model_.source(paths.reads_a_pipe()));
    std::optional<Model> model = model_.load(paths.reads_a_pipe());
    const EnhancePlan plan = plan_enhancing(
        paths, outputs_, paths.is_folder() ? describe_call(context.settings, model) : "", context.reporter);
    const auto device = open_device(plan.jobs, context);
    const auto backend = device->open_backend(paths.is_folder() ? 1 : context.threads);
    const auto denoiser = chosen_denoiser(*backend, model);
    model.reset();  // The denoiser has its own copy of the weights.
    enhance_recordings(plan, options_, {*device, *backend, *denoiser, context.threads}, outputs_, context.reporter);
    return ExitStatus::success;
  }

 private:
  std::unique_ptr<Device> open_device(std::span<const EnhanceJob> jobs, const Context& context) const {
    if (device_.kind != DeviceChoice::Kind::automatic || is_worth_a_gpu(jobs, context.threads))
      return device_.open(context.reporter);
    context.reporter.note("Using the CPU: a GPU pays only for a large folder.");
    return open_cpu();
  }

  EnhanceOptions options_;
  ModelChoice model_;
  DeviceChoice device_;
  Outputs outputs_{"enhance"};
};

}  // namespace

std::unique_ptr<Command> make_enhance_command() { return std::make_unique<EnhanceCommand>(); }

}  // namespace quell
