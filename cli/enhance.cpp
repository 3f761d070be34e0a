#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/enhance_folder.h"
#include "cli/model_choice.h"
#include "trainer/devices.h"

namespace quell {
namespace {

/// The --raw option and the two that go with it.
struct RawOptions {
  std::optional<SampleType> sample_type;
  std::optional<int> rate, channels;

  void declare(Settings& settings) {
    settings.section("Bare samples");
    settings.add_choice<std::optional<SampleType>>("raw", sample_type,
                                                   {{"s16le", SampleType::int16}, {"f32le", SampleType::float32}},
                                                   "pipes, and files without an audio extension, have no header");
    settings.add("rate", rate, {kMinAudioRate, kMaxAudioRate}, "their sample rate").value_name = "HZ";
    settings.add("channels", channels, {1, kMaxAudioChannels}, "their interleaved channels");
  }

  std::optional<RawFormat> format(const EnhancePaths& paths) const {
    if (!sample_type) {
      if (rate || channels) throw UsageError("--rate and --channels go with --raw; a recording keeps its own");
      return std::nullopt;
    }
    if (paths.is_folder()) throw UsageError("--raw takes a pipe or one file, not a folder");
    if (!has_audio_extension(paths.in) && !(rate && channels)) throw UsageError("--raw needs --rate and --channels");
    return RawFormat{*sample_type, rate.value_or(0), channels.value_or(0)};
  }
};

class EnhanceCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add("in", paths_.in, "IN", "a recording, a folder of them, or - for a pipe").positional().required();
    settings.add("out", paths_.out, "OUT", "the file or folder to write, or - for a pipe").positional().required();
    model_.declare(settings);
    settings.add("limit", limit_db_, {0, 1000}, "remove at most this many dB; 0 changes nothing").value_name = "DB";
    settings.add("spectra", paths_.spectra, "FILE", "also write the enhanced log power spectra to this feature file");
    settings.add("residual", paths_.residual, "FILE", "also write what was removed; a folder if IN is one");
    settings.add("overwrite", paths_.overwrite, "replace outputs that exist, even the input");
    device_.declare(settings);
    settings.find("device")->help = "where to compute; auto takes a GPU only for a large folder";
    settings.add("batch", batch_, {1, 64},
                 "short recordings that each thread sends to a GPU together; 16, unless given");
    raw_.declare(settings);
  }

  std::string_view details() const override {
    return "The output has the input's length, timing, rate and channels. In a folder, outputs that exist are passed\n"
           "over, so that a second call continues the first.\n\n"
           "  quell enhance noisy.wav clean.wav\n"
           "  quell enhance interviews/ cleaned/ --limit 15 --model run/model.safetensors\n"
           "  arecord -f S16_LE -r 48000 | quell enhance - - | aplay";
  }

  ExitStatus run(const Context& context) override {
    EnhanceOptions options{.raw = raw_.format(paths_), .batch = batch_, .shows_seconds = !paths_.is_folder()};
    options.limit_db = limit_db_.value_or(options.limit_db);
    const std::vector<EnhanceJob> jobs = paths_.plan(context.reporter);
    const auto device = open_device(jobs, context);
    const auto backend = device->open_backend(paths_.is_folder() ? 1 : context.threads);
    const auto denoiser = model_.open(*backend);
    std::optional<SpectraFile> spectra;
    if (!paths_.spectra.empty()) options.spectra = &spectra.emplace(paths_.spectra, denoiser->framing(Framing().rate));

    if (!paths_.is_folder()) {
      FileEnhancer(*denoiser, *backend, context.threads, options).run(jobs.front(), 0, context.reporter);
    } else if (const int64_t failures = enhance_folder(jobs, *device, *denoiser, options, context)) {
      throw Error("{} of {} could not be enhanced", failures, counted(std::ssize(jobs), "file"));
    }
    if (spectra) spectra->commit();
    return ExitStatus::success;
  }

 private:
  std::unique_ptr<Device> open_device(std::span<const EnhanceJob> jobs, const Context& context) const {
    if (device_.kind != DeviceChoice::Kind::automatic || is_worth_a_gpu(jobs, context.threads))
      return device_.open(context.reporter);
    context.reporter.note("Using the CPU: a GPU pays only for a large folder.");
    return open_cpu();
  }

  EnhancePaths paths_;
  ModelChoice model_;
  std::optional<double> limit_db_;
  std::optional<int> batch_;
  DeviceChoice device_;
  RawOptions raw_;
};

}  // namespace

std::unique_ptr<Command> make_enhance_command() { return std::make_unique<EnhanceCommand>(); }

}  // namespace quell
