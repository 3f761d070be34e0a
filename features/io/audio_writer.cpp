#include "features/io/audio_writer.h"

#include <fcntl.h>

#include <algorithm>

#include "base/error.h"
#include "base/read_file.h"
#include "features/io/audio/ffmpeg_encoder.h"
#include "features/io/audio/format_limits.h"
#include "features/io/audio/sndfile_encoder.h"
#include "features/io/audio/stream_encoders.h"
#include "features/io/audio/wav_encoder.h"
#include "features/io/audio/wav_header.h"

namespace quell {
namespace {

Descriptor open_pipe(const std::filesystem::path& path, const std::filesystem::path& name) {
  Descriptor pipe(path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!pipe) throw FileError(name, "cannot be written: {}", last_system_error());
  if (isatty(pipe.number()) != 0) throw FileError(name, "is a terminal; pipe the audio into a program or a file");
  return pipe;
}

std::unique_ptr<AudioEncoder> create_file(const std::filesystem::path& path, const AudioFormat& format,
                                          Reporter& reporter) {
  const Container* container = find_container(path);
  if (container == nullptr)
    throw FileError(path, "the name of an audio file ends in one of {}", container_extensions());
  if (container->writer == Container::Writer::wav) return std::make_unique<WavEncoder>(path, format);
  if (container->writer == Container::Writer::ffmpeg) return create_with_ffmpeg(path, *container, format);
  return create_with_sndfile(path, *container, format, reporter);
}

}  // namespace

AudioWriter::AudioWriter(const std::filesystem::path& path, const AudioFormat& format, Reporter& reporter,
                         const std::optional<RawFormat>& raw)
    : name_(path == "-" ? "standard output" : path), reporter_(reporter), channels_(format.channels) {
  check_limits(name_, format);
  const bool is_raw = raw && !has_audio_extension(path);
  const SampleType type = is_raw ? raw->sample_type : format.sample_type;
  if (is_pipe(path)) {
    const std::string header = is_raw ? "" : wav_header(format, std::nullopt);
    encoder_ = std::make_unique<PipeEncoder>(name_, open_pipe(path, name_), header, type);
  } else if (is_raw) {
    encoder_ = std::make_unique<RawEncoder>(path, type);
  } else {
    encoder_ = create_file(path, format, reporter);
  }
}

AudioWriter::~AudioWriter() = default;

void AudioWriter::write(std::span<const float> samples) {
  // Small blocks stay in the cache, and libvorbis copies each one to the stack.
  constexpr size_t kBlockSamples = 1 << 15;
  while (!samples.empty()) {
    const auto part = samples.first(std::min(samples.size(), kBlockSamples - kBlockSamples % channels_));
    block_.assign(part.begin(), part.end());
    not_finite_ += zero_non_finite(block_);
    if (!encoder_->has_headroom()) clipped_ += clip(block_);
    encoder_->write(block_);
    is_empty_ = false;
    samples = samples.subspan(part.size());
  }
}

void AudioWriter::commit() {
  if (is_empty_ && !encoder_->can_be_empty())
    throw FileError(name_, "cannot be written: there are no samples, and this format needs some");
  encoder_->commit();
  const auto warn = [&](int64_t count, std::string_view what) {
    if (count > 0)
      reporter_.warn(
          fmt::format("{}: {} {} {}", name_.string(), count, count == 1 ? "sample was" : "samples were", what));
  };
  warn(not_finite_, "NaN or infinite, and written as zero");
  warn(clipped_, "clipped at full scale");
}

void write_mono(const std::filesystem::path& path, const MonoAudio& audio, Reporter& reporter) {
  AudioWriter writer(path, {.rate = audio.rate}, reporter);
  writer.write(audio.samples);
  writer.commit();
}

}  // namespace quell
