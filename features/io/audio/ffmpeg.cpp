#include "features/io/audio/ffmpeg.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace quell {
namespace {

using Json = nlohmann::json;

Json probe(const std::filesystem::path& path, std::initializer_list<std::string> arguments) {
  Process ffprobe(FfmpegCall("ffprobe").add({"-of", "json"}).add(arguments).add_input(path).arguments());
  Json result = Json::parse(ffprobe.read_output(), nullptr, false);
  if (!ffprobe.finish() || !result.is_object())
    throw FileError(path, "cannot be read as audio; ffmpeg says: {}", complaint_of(ffprobe));
  return result;
}

/// ffprobe writes most numbers as text, and leaves out those that it does not know.
template <class Number>
Number number_in(const Json& object, const char* key) {
  return to_number<Number>(object.value(key, "")).value_or(0);
}

SampleType sample_type_of(const Json& stream) {
  const std::string codec = stream.value("codec_name", "");
  if (codec.starts_with("pcm_f")) return codec.starts_with("pcm_f64") ? SampleType::float64 : SampleType::float32;
  if (stream.value("sample_fmt", "").starts_with("flt")) return SampleType::int16;  // A lossy codec.
  const int bits = std::max(stream.value("bits_per_sample", 0), number_in<int>(stream, "bits_per_raw_sample"));
  if (bits > 24) return SampleType::int32;
  return bits > 16 ? SampleType::int24 : SampleType::int16;
}

void add_tags(const Json& object, AudioFormat& format) {
  const Json tags = object.value("tags", Json::object());
  for (const auto& [name, text] : tags.items()) format.tags.emplace(lower_case(name), text.get<std::string>());
}

}  // namespace

FfmpegCall& FfmpegCall::add(std::initializer_list<std::string> arguments) {
  arguments_.insert(arguments_.end(), arguments);
  return *this;
}

FfmpegCall& FfmpegCall::add_input(const std::filesystem::path& path) {
  return add({"-protocol_whitelist", "file", "-i", file_url(path)});
}

std::string file_url(const std::filesystem::path& path) { return "file:" + path.string(); }

std::string complaint_of(const Process& ffmpeg) {
  constexpr int kMaxLines = 3;
  const std::string messages = ffmpeg.messages();
  std::string complaint;
  int lines = 0;
  for (std::string_view line : split(messages, '\n')) {
    // Lines start with "[aac @ 0x55d0]" or the file's name, which tell the user nothing new.
    if (line.starts_with('[')) line = trimmed(line.substr(line.find(']') + 1));
    if (line.starts_with("file:")) line = trimmed(line.substr(line.rfind(':') + 1));
    if (line.empty() || line.starts_with("Last message") || complaint.find(line) != std::string::npos) continue;
    if (++lines <= kMaxLines) complaint.append(complaint.empty() ? "" : "; ").append(line);
  }
  return complaint.empty() ? "nothing" : complaint;
}

MediaInfo probe_media(const std::filesystem::path& path) {
  const Json found = probe(path, {"-show_format", "-show_streams"});
  const Json file = found.value("format", Json::object());
  MediaInfo media{.format = {.source = path},
                  .start_seconds = number_in<double>(file, "start_time"),
                  .seconds = number_in<double>(file, "duration")};
  AudioFormat& format = media.format;
  add_tags(file, format);
  for (const Json& stream : found.value("streams", Json::array())) {
    const std::string kind = stream.value("codec_type", "");
    if (kind == "video" && stream.value("disposition", Json::object()).value("attached_pic", 0) == 0)
      format.has_video = true;
    if (kind != "audio" || ++media.sound_tracks > 1) continue;
    format.rate = number_in<int>(stream, "sample_rate");
    format.channels = stream.value("channels", 0);
    format.sample_type = sample_type_of(stream);
    format.codec = stream.value("codec_name", "");
    format.bit_rate = number_in<int>(stream, "bit_rate");
    if (file.value("format_name", "") == "ogg") add_tags(stream, format);
  }
  if (media.sound_tracks == 0) throw FileError(path, "has no sound track");
  // WebM gives only the bit rate of the whole file.
  if (format.bit_rate == 0 && file.value("nb_streams", 0) == 1) format.bit_rate = number_in<int>(file, "bit_rate");
  return media;
}

double probe_sound_start(const std::filesystem::path& path) {
  // A track's own start time may include samples that only prime the decoder.
  const Json frames = probe(path, {"-select_streams", "a:0", "-read_intervals", "%+#200", "-show_entries",
                                   "frame=best_effort_timestamp_time"})
                          .value("frames", Json::array());
  return frames.empty() ? 0 : number_in<double>(frames.front(), "best_effort_timestamp_time");
}

}  // namespace quell
