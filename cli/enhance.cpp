#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/model_choice.h"
#include "enhance/files/enhance_folder.h"
#include "io/file_hash.h"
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
    if (!has_audio_extension(paths.in.front()) && !(rate && channels))
      throw UsageError("--raw needs --rate and --channels");
    return RawFormat{*sample_type, rate.value_or(0), channels.value_or(0)};
  }
};

Setting track_setting(std::optional<int>& track) {
  const auto parse = [&track](std::string_view text) {
    const int number = to_number<int>(text).value_or(0);
    if (number < 1 && lower_case(text) != "all")
      throw UsageError("track must be a number from 1, or all, not '{}'", text);
    track = number < 1 ? std::nullopt : std::optional(number - 1);
  };
  return {.name = "track",
          .value_name = "N",
          .help = "the sound track to enhance, or all; the others are copied",
          .parse = parse,
          .print = [&track] { return track ? std::to_string(*track + 1) : "all"; }};
}

/// All that decides the output but the input, by which a rerun knows what is stale.
std::string recipe_of(const Settings& settings, const std::filesystem::path& model) {
  constexpr std::array kOfNoEffect{"in",        "out",    "model", "spectra", "residual", "speech-times",
                                   "overwrite", "device", "batch", "threads", "quiet"};
  std::string recipe = !is_built_in(model.string()) && is_file(model) ? std::to_string(hash_of_file(model))
                                                                      : fmt::format("{} {}", model.string(), version());
  for (const Setting& setting : settings.all()) {
    if (std::ranges::count(kOfNoEffect, setting.name) == 0)
      recipe += fmt::format(" {}={}", setting.name, setting.print());
  }
  return recipe;
}

class EnhanceCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add("in", paths_.in, "IN", "recordings, folders of them, or - for a pipe").positional().required();
    settings.add("out", paths_.out, "OUT", "the file or folder to write, or - for a pipe").positional().required();
    model_.declare(settings);
    settings.add("limit", limit_db_, {0, 1000}, "remove at most this many dB; 0 changes nothing").value_name = "DB";
    settings.add("link-channels", links_channels_, "give all channels one mask, instead of each its own");
    settings.add("spectra", paths_.spectra, "FILE", "also write the enhanced log power spectra to this feature file");
    settings.add("speech-times", paths_.speech_times, "FILE",
                 "also write where there is speech: Audacity's labels, or .rttm");
    settings.add("residual", paths_.residual, "FILE", "also write what was removed; a folder if IN is one");
    settings.add(track_setting(track_));
    settings.add("bitrate", kilobits_, {6, 6144}, "for a lossy output; the input's, unless given").value_name = "KBPS";
    outputs_.declare(settings);
    settings.find("overwrite")->help = "replace outputs that exist, even the input";
    device_.declare(settings);
    settings.find("device")->help = "where to compute; auto takes a GPU only for a large folder";
    settings.add("batch", batch_, {1, 64},
                 "short recordings that each thread sends to a GPU together; 16, unless given");
    raw_.declare(settings);
  }

  std::string_view details() const override {
    return "Only the sound changes: the output has the input's length, timing, rate, channels, tags and other tracks.\n"
           "In a folder, a second call does only what is missing or stale. Ctrl-C ends a recording from a pipe.\n\n"
           "  quell enhance noisy.wav clean.wav\n"
           "  quell enhance interviews/ cleaned/ --limit 15 --model run/model.safetensors\n"
           "  arecord -f S16_LE -r 48000 | quell enhance - - | aplay";
  }

  ExitStatus run(const Context& context) override {
    const EnhancePlan plan = make_plan(context);
    const std::vector<EnhanceJob>& jobs = plan.jobs;
    std::vector<std::string> speech_lines(jobs.size());
    EnhanceOptions options{.outputs = outputs_,
                           .limit_db = limit_db_.value_or(kDefaultLimitDb),
                           .masks = links_channels_ ? ChannelMasks::linked : ChannelMasks::separate,
                           .track = track_,
                           .bit_rate = 1000 * kilobits_.value_or(0),
                           .raw = raw_.format(paths_),
                           .batch = batch_,
                           .speech_times = paths_.speech_times,
                           .speech_lines = speech_lines,
                           .shows_seconds = !paths_.is_folder()};
    const auto device = open_device(jobs, context);
    const auto backend = device->open_backend(paths_.is_folder() ? 1 : context.threads);
    const auto denoiser = model_.open(*backend, is_stream());
    if (is_stream()) denoiser->require_causal();
    std::optional<SpectraFile> spectra;
    if (!paths_.spectra.empty()) options.spectra = &spectra.emplace(paths_.spectra, denoiser->framing(Framing().rate));

    if (!paths_.is_folder()) {
      FileEnhancer(*denoiser, *backend, context.threads, options).run(jobs.front(), 0, context.reporter);
    } else if (const int64_t failures = plan.failures + enhance_folder(jobs, *device, *denoiser, options,
                                                                       context.threads, context.reporter)) {
      throw Error("{} of {} could not be enhanced", failures, counted(plan.failures + std::ssize(jobs), "file"));
    }
    if (!paths_.speech_times.empty())
      outputs_.write(paths_.speech_times, fmt::format("{}", fmt::join(speech_lines, "")));
    if (spectra) spectra->commit();
    for (const auto& path : feature_outputs(paths_.spectra)) outputs_.adopt(path);
    return ExitStatus::success;
  }

 private:
  bool is_stream() const { return std::ranges::any_of(paths_.in, is_pipe); }

  EnhancePlan make_plan(const Context& context) {
    raw_.format(paths_);  // A wrong call is refused before any folder is made.
    if (!track_ && paths_.needs_every_recording())
      throw UsageError("--spectra and --speech-times take one --track, not all");
    if (is_pipe(paths_.speech_times)) throw UsageError("--speech-times needs a file, not a pipe");
    const std::filesystem::path model = model_.source(is_stream());
    outputs_.add_input(model);
    return paths_.plan(outputs_, paths_.is_folder() ? recipe_of(context.settings, model) : "", context.reporter);
  }

  std::unique_ptr<Device> open_device(std::span<const EnhanceJob> jobs, const Context& context) const {
    if (device_.kind != DeviceChoice::Kind::automatic || is_worth_a_gpu(jobs, context.threads))
      return device_.open(context.reporter);
    context.reporter.note("Using the CPU: a GPU pays only for a large folder.");
    return open_cpu();
  }

  EnhancePaths paths_;
  ModelChoice model_;
  std::optional<double> limit_db_;
  bool links_channels_ = false;
  std::optional<int> batch_, kilobits_;
  std::optional<int> track_ = 0;
  Outputs outputs_{"enhance"};
  DeviceChoice device_;
  RawOptions raw_;
};

}  // namespace

std::unique_ptr<Command> make_enhance_command() { return std::make_unique<EnhanceCommand>(); }

}  // namespace quell
