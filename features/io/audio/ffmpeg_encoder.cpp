#include "features/io/audio/ffmpeg_encoder.h"

#include <algorithm>
#include <array>

#include "features/io/audio/ffmpeg.h"
#include "features/io/audio/samples.h"
#include "features/io/audio/tags.h"
#include "features/io/audio/wav_header.h"
#include "features/io/extension.h"
#include "features/io/output_file.h"

namespace quell {
namespace {

struct LossyCodec {
  std::string_view name, encoder;
  int usual_bit_rate, max_bit_rate;  // For each channel. With 0, the encoder chooses.
};

constexpr auto kLossyCodecs = std::to_array<LossyCodec>({
    {"aac", "aac", 96000, 256000},
    {"opus", "libopus", 64000, 256000},
    {"vorbis", "libvorbis", 0, 0},  // It refuses a bit rate that does not suit the sampling rate.
    {"mp3", "libmp3lame", 96000, 320000},
    {"ac3", "ac3", 96000, 320000},
    {"eac3", "eac3", 96000, 320000},
    {"wmav2", "wmav2", 96000, 192000},
});

bool is_lossless(std::string_view codec) { return codec == "alac" || codec == "flac" || codec.starts_with("pcm_"); }

void add_codec(FfmpegCall& call, const Container& container, const AudioFormat& format, bool is_like_source) {
  if (is_like_source && is_lossless(format.codec)) {
    call.add({"-c:a", format.codec, "-strict", "experimental"});
    if (format.sample_type == SampleType::int16 && !format.codec.starts_with("pcm_"))
      call.add({"-sample_fmt", format.codec == "alac" ? "s16p" : "s16"});
    return;
  }
  const auto* codec = std::ranges::find(kLossyCodecs, format.codec, &LossyCodec::name);
  if (!is_like_source || codec == kLossyCodecs.end())
    codec = std::ranges::find(kLossyCodecs, container.codec, &LossyCodec::name);
  call.add({"-c:a", std::string(codec->encoder)});
  const bool keeps_rate = codec->name == format.codec && format.bit_rate > 0;
  const int bit_rate = keeps_rate ? std::min(format.bit_rate, codec->max_bit_rate * format.channels)
                                  : codec->usual_bit_rate * format.channels;
  if (bit_rate > 0) call.add({"-b:a", std::to_string(bit_rate)});
}

void add_tags(FfmpegCall& call, const AudioFormat& format) {
  constexpr size_t kMaxTagBytes = 100000;  // The system limits the length of an argument.
  for (const TagNames& names : common_tags()) {
    const auto tag = format.tags.find(std::string(names.name));
    if (tag != format.tags.end()) call.add({"-metadata", tag->first + "=" + tag->second.substr(0, kMaxTagBytes)});
  }
}

/// Makes `format.source` the first input, and gives the new sound the place in time that the old had.
void add_source(FfmpegCall& call, const AudioFormat& format, bool copies_video) {
  if (!copies_video) {
    call.add_input(format.source);
    return;
  }
  const double start = std::max(probe_media(format.source).start_seconds, 0.0);
  call.add({"-copyts", "-itsoffset", fmt::format("{:.6f}", -start)}).add_input(format.source);
  call.add({"-itsoffset", fmt::format("{:.6f}", probe_sound_start(format.source) - start)});
}

FfmpegCall encoding_call(const OutputFile& output, const Container& container, const AudioFormat& format) {
  const bool has_source = !format.source.empty();
  const bool is_like_source = extension_of(format.source) == container.extension;
  const bool copies_video = format.has_video && container.holds_video;
  FfmpegCall call("ffmpeg");
  call.add({"-nostdin", "-y"});
  if (has_source) add_source(call, format, copies_video);
  call.add({"-f", "wav", "-ignore_length", "1", "-i", "pipe:0"});

  // Only its own kind of container is sure to take a file's cover and subtitles.
  if (is_like_source || copies_video) call.add({"-map", is_like_source ? "0:v?" : "0:V", "-c:v", "copy"});
  call.add({"-map", has_source ? "1:a" : "0:a"});
  if (is_like_source) call.add({"-map", "0:s?", "-c:s", "copy"});
  if (has_source) {
    call.add({"-map_metadata", "0", "-map_metadata:s:a", "0:s:a:0"});
    // Unlike the other tags, this one is dropped unless it is named.
    if (const auto time = format.tags.find("creation_time"); time != format.tags.end())
      call.add({"-metadata", "creation_time=" + time->second});
  }
  add_tags(call, format);
  add_codec(call, container, format, is_like_source);
  return call.add({"-fflags", "+bitexact", "-f", std::string(container.muxer), file_url(output.temporary_path())});
}

class FfmpegEncoder : public AudioEncoder {
 public:
  FfmpegEncoder(const std::filesystem::path& path, const Container& container, const AudioFormat& format)
      : output_(path), ffmpeg_(encoding_call(output_, container, format).arguments()) {
    send(wav_header({format.rate, format.channels, SampleType::float32, format.speaker_mask}, std::nullopt));
  }

  bool has_headroom() const override { return false; }
  bool can_be_empty() const override { return false; }

  void write(std::span<const float> samples) override {
    encode_samples(samples, SampleType::float32, block_);
    send(block_);
  }

  void commit() override {
    if (!ffmpeg_.finish()) fail();
    // ffmpeg 5 exits with 0 if the disk fills as it ends the file.
    const std::string messages = ffmpeg_.messages();
    for (const char* sign : {"Error writing trailer", "Error closing file"}) {
      if (messages.find(sign) != std::string::npos) fail();
    }
    output_.commit();
  }

 private:
  void send(std::string_view bytes) {
    if (ffmpeg_.send(bytes)) return;
    ffmpeg_.finish();
    fail();
  }

  [[noreturn]] void fail() const {
    throw FileError(output_.path(), "cannot be written; ffmpeg says: {}", complaint_of(ffmpeg_));
  }

  OutputFile output_;
  Process ffmpeg_;
  std::string block_;
};

}  // namespace

std::unique_ptr<AudioEncoder> create_with_ffmpeg(const std::filesystem::path& path, const Container& container,
                                                 const AudioFormat& format) {
  try {
    return std::make_unique<FfmpegEncoder>(path, container, format);
  } catch (const MissingProgram& missing) {
    const auto wav = std::filesystem::path(path).replace_extension(".wav");
    throw FileError(path,
                    "cannot be written, since {}. Install ffmpeg, or write a .wav and convert it where it is "
                    "installed: ffmpeg -i {} {}",
                    missing.what(), shell_quoted(file_url(wav)), shell_quoted(file_url(path)));
  }
}

}  // namespace quell
