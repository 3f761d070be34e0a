#include "features/io/audio_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/read_file.h"
#include "features/io/audio/containers.h"
#include "features/io/audio/ffmpeg_decoder.h"
#include "features/io/audio/format_limits.h"
#include "features/io/audio/samples.h"
#include "features/io/audio/sndfile_decoder.h"
#include "features/io/audio/wav_decoder.h"
#include "features/io/resampler.h"

namespace quell {
namespace {

constexpr size_t kBlockSamples = 1 << 14;

/// Goes by the contents, since names often lie: our own WAV reader, else libsndfile, else ffmpeg.
std::unique_ptr<AudioDecoder> open_decoder(AudioInput input, bool is_stream, Reporter& reporter) {
  const std::filesystem::path name = input.name();
  if (input.peek(1).empty()) throw FileError(name, "is empty");
  if (is_at_wav_header(input)) {
    WavHeader header = read_wav_header(input);
    if (header.has_plain_samples) return std::make_unique<WavDecoder>(std::move(input), std::move(header), reporter);
    check_limits(name, header.format);
    if (!is_stream && header.data_bytes) {
      input.skip(*header.data_bytes);
      if (samples_go_on(input, input.position())) {
        warn_of_stale_header(name, reporter);
        return open_with_ffmpeg(name, {.reason = "its header is stale", .ignore_wav_length = true}, reporter);
      }
    }
  }
  if (is_stream) {
    throw FileError(
        name, "a pipe must carry uncompressed WAV, as from `ffmpeg -i FILE -f wav -`, or bare samples with --raw");
  }
  std::string refusal;
  if (auto decoder = open_with_sndfile(std::move(input), reporter, refusal)) return decoder;
  return open_with_ffmpeg(name, {.reason = fmt::format("libsndfile cannot read it ({})", refusal)}, reporter);
}

}  // namespace

AudioReader::AudioReader(const std::filesystem::path& path, Reporter& reporter, const std::optional<RawFormat>& raw)
    : name_(path == "-" ? "standard input" : path), reporter_(reporter) {
  Descriptor descriptor(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) throw FileError(name_, "cannot be read: {}", last_system_error());
  if (path == "-" && isatty(descriptor.number()) != 0) throw FileError(name_, "is a terminal; pipe audio into it");
  AudioInput input(name_, std::move(descriptor));
  if (raw && !has_audio_extension(path)) {
    const WavHeader header{.format = {raw->rate, raw->channels, raw->sample_type}};
    decoder_ = std::make_unique<WavDecoder>(std::move(input), header, reporter);
  } else {
    const bool is_stream = path == "-" || !input.is_file();
    decoder_ = open_decoder(std::move(input), is_stream, reporter);
  }
  format_ = decoder_->format();
  check_limits(name_, format_);
}

AudioReader::~AudioReader() = default;

double AudioReader::expected_seconds() const {
  constexpr double kLongest = 1e7;
  const double seconds = decoder_->expected_seconds();
  return seconds > 0 && seconds < kLongest ? seconds : 0;
}

std::span<float> AudioReader::read(std::span<float> samples) {
  if (std::ssize(samples) < format_.channels) throw std::invalid_argument("a block of audio must hold a frame");
  if (has_ended_) return {};
  size_t count = decoder_->read(samples);
  if (count == 0 && decoder_->left_audio_unread()) {
    hand_over_to_ffmpeg();
    count = has_ended_ ? 0 : decoder_->read(samples);
  }
  has_ended_ = count == 0;
  samples = samples.first(count);
  samples_read_ += std::ssize(samples);
  if (zero_non_finite(samples) > 0 && !std::exchange(has_warned_of_nan_, true))
    reporter_.warn(fmt::format("{}: has samples that are NaN or infinite; they are read as zeros", name_.string()));
  return samples;
}

/// ffmpeg starts from the beginning, so what has been read already is passed over.
void AudioReader::hand_over_to_ffmpeg() {
  const std::string reason =
      fmt::format("libsndfile stops after {} frames with audio unread", samples_read_ / format_.channels);
  decoder_ = open_with_ffmpeg(name_, {.reason = reason, .rate = format_.rate, .channels = format_.channels}, reporter_);
  std::vector<float> block(kBlockSamples);
  for (int64_t left = samples_read_; left > 0 && !has_ended_;) {
    const size_t count = decoder_->read(std::span(block).first(std::min<size_t>(left, block.size())));
    has_ended_ = count == 0;
    left -= static_cast<int64_t>(count);
  }
}

MonoAudio read_mono(const std::filesystem::path& path, Reporter& reporter, int rate) {
  AudioReader reader(path, reporter);
  const int channels = reader.format().channels;
  MonoAudio audio{.rate = rate == 0 ? reader.format().rate : rate};
  Resampler resampler(reader.format().rate, audio.rate, 1);
  std::vector<float> block(kBlockSamples);
  while (const size_t frames = reader.read(block).size() / channels) {
    for (size_t frame = 0; channels > 1 && frame < frames; ++frame) {
      const float* first = &block[frame * channels];
      block[frame] = static_cast<float>(std::accumulate(first, first + channels, 0.0) / channels);
    }
    resampler.process(std::span(block).first(frames), audio.samples);
  }
  resampler.finish(audio.samples);
  return audio;
}

bool has_audio_extension(const std::filesystem::path& path) { return find_container(path) != nullptr; }

bool is_pipe(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  return path == "-" || std::filesystem::is_fifo(status) || std::filesystem::is_character_file(status);
}

}  // namespace quell
