#include "enhance/files/enhance_options.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/audio_reader.h"
#include "io/paths.h"

namespace quell {
namespace {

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

}  // namespace

bool EnhancePaths::is_folder() const {
  return in.size() > 1 || (in.front() != "-" && std::filesystem::is_directory(in.front()));
}

bool EnhancePaths::reads_a_pipe() const { return std::ranges::any_of(in, is_pipe); }

void EnhanceOptions::declare(Settings& settings) {
  settings.add("in", paths.in, "IN", "recordings, folders of them, or - for a pipe").positional().required();
  settings.add("out", paths.out, "OUT", "the file or folder to write, or - for a pipe").positional().required();
  settings.add("limit", limit_db, {0, 1000}, "remove at most this many dB; 0 changes nothing").value_name = "DB";
  settings.add("link-channels", links_channels, "give all channels one mask, instead of each its own");
  settings.add(track_setting(track));
  settings.add("bitrate", kilobits, {6, 6144}, "for a lossy output; the input's, unless given").value_name = "KBPS";
  settings.add("batch", batch, {1, 64}, "short recordings that each thread sends to a GPU together; 16, unless given");

  settings.section("Side files");
  settings.add("residual", paths.residual, "FILE", "also write what was removed; a folder if IN is one");
  settings.add("spectra", paths.spectra, "FILE", "also write the enhanced log power spectra to this feature file");
  settings.add("speech-times", paths.speech_times, "FILE",
               "also write where there is speech: Audacity's labels, or .rttm");

  settings.section("Bare samples");
  settings.add_choice<std::optional<SampleType>>("raw", raw_type,
                                                 {{"s16le", SampleType::int16}, {"f32le", SampleType::float32}},
                                                 "pipes, and files without an audio extension, have no header");
  settings.add("rate", raw_rate, {kMinAudioRate, kMaxAudioRate}, "their sample rate").value_name = "HZ";
  settings.add("channels", raw_channels, {1, kMaxAudioChannels}, "their interleaved channels");
}

void EnhanceOptions::validate() const {
  if (!raw_type && (raw_rate || raw_channels))
    throw UsageError("--rate and --channels go with --raw; a recording keeps its own");
  if (raw_type && paths.is_folder()) throw UsageError("--raw takes a pipe or one file, not a folder");
  if (raw_type && !has_audio_extension(paths.in.front()) && !(raw_rate && raw_channels))
    throw UsageError("--raw needs --rate and --channels");
  if (!track && paths.needs_every_recording())
    throw UsageError("--spectra and --speech-times take one --track, not all");
  if (is_pipe(paths.speech_times)) throw UsageError("--speech-times needs a file, not a pipe");
}

std::optional<RawFormat> EnhanceOptions::raw() const {
  if (!raw_type) return std::nullopt;
  return RawFormat{*raw_type, raw_rate.value_or(0), raw_channels.value_or(0)};
}

}  // namespace quell
