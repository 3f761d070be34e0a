#include "features/io/audio/ffmpeg_decoder.h"

#include "features/io/audio/ffmpeg.h"
#include "features/io/audio/wav_decoder.h"
#include "features/io/extension.h"

namespace quell {
namespace {

FfmpegCall decoding_call(const AudioFormat& format, const FfmpegJob& job) {
  FfmpegCall call("ffmpeg");
  call.add({"-nostdin"});
  if (job.ignore_wav_length) call.add({"-ignore_length", "1"});
  call.add_input(format.source).add({"-map", "0:a:0", "-map_metadata", "-1"});
  // Cameras and browsers drop pieces of sound; silence in their place keeps the rest with the picture.
  if (format.has_video) call.add({"-af", "aresample=async=1:min_hard_comp=0.02"});
  if (job.rate != 0) call.add({"-ar", std::to_string(job.rate), "-ac", std::to_string(job.channels)});
  return call.add({"-c:a", "pcm_f32le", "-f", "wav", "pipe:1"});
}

class FfmpegDecoder : public AudioDecoder {
 public:
  FfmpegDecoder(MediaInfo media, const FfmpegJob& job, Reporter& reporter)
      : format_(std::move(media.format)),
        seconds_(media.seconds),
        reporter_(reporter),
        ffmpeg_(decoding_call(format_, job).arguments()) {
    AudioInput output(format_.source, ffmpeg_.output());
    if (!is_at_wav_header(output)) {
      ffmpeg_.finish();
      fail();
    }
    const WavHeader header = read_wav_header(output);
    format_.rate = header.format.rate;
    format_.channels = header.format.channels;
    format_.speaker_mask = header.format.speaker_mask;
    wav_.emplace(std::move(output), header, reporter);
  }

  const AudioFormat& format() const override { return format_; }
  double expected_seconds() const override { return seconds_; }

  size_t read(std::span<float> samples) override {
    size_t filled = 0;
    while (samples.size() - filled >= static_cast<size_t>(format_.channels)) {
      const size_t count = wav_->read(samples.subspan(filled));
      if (count == 0) break;
      filled += count;
      has_given_audio_ = true;
    }
    if (filled == 0) finish();
    return filled;
  }

 private:
  void finish() {
    if (!ffmpeg_.finish()) fail();
    if (ffmpeg_.messages().empty()) return;
    if (!has_given_audio_) fail();
    reporter_.warn(fmt::format("{}: cut short or damaged; read what is there. ffmpeg says: {}", format_.source.string(),
                               complaint_of(ffmpeg_)));
  }

  [[noreturn]] void fail() const {
    throw FileError(format_.source, "cannot be read as audio; ffmpeg says: {}", complaint_of(ffmpeg_));
  }

  AudioFormat format_;
  double seconds_;
  Reporter& reporter_;
  Process ffmpeg_;
  std::optional<WavDecoder> wav_;
  bool has_given_audio_ = false;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_with_ffmpeg(const std::filesystem::path& path, const FfmpegJob& job,
                                               Reporter& reporter) {
  try {
    MediaInfo media = probe_media(path);
    if (media.sound_tracks > 1)
      reporter.warn(fmt::format("{}: has {} sound tracks; only the first is used", path.string(), media.sound_tracks));
    return std::make_unique<FfmpegDecoder>(std::move(media), job, reporter);
  } catch (const MissingProgram& missing) {
    const auto converted =
        std::filesystem::path(path).replace_extension(extension_of(path) == ".wav" ? ".converted.wav" : ".wav");
    throw FileError(path, "{}, and {}. Install ffmpeg, or convert the file where it is installed: ffmpeg {}-i {} {}",
                    job.reason, missing.what(), job.ignore_wav_length ? "-ignore_length 1 " : "",
                    shell_quoted(file_url(path)), shell_quoted(file_url(converted)));
  }
}

}  // namespace quell
