#include "io/audio_reader.h"

#include <cmath>

#include "base/error.h"

namespace quell {

AudioReader::AudioReader(const std::filesystem::path& path, Reporter& reporter, const std::optional<RawFormat>& raw,
                         int track, const Excerpt& part)
    : input_(path, part.offset), reporter_(reporter) {
  const bool is_raw = raw && !has_audio_extension(path);
  if (!is_raw && input_.peek(1).empty())
    throw FileError(input_.name, "{}", input_.fault.empty() ? "is empty" : input_.fault);
  if (!is_raw && input_.size >= 0 && track == 0) decoder_ = open_pcm(input_);
  if (!decoder_) decoder_ = libav().open(input_, is_raw ? raw : std::nullopt, track);
  AudioFormat& format = decoder_->format;
  check_limits(input_.name, format);
  if (!is_raw && input_.size >= 0 && part == Excerpt()) format.source = path;
  format.seconds = format.seconds < 1e7 ? std::max(std::min(format.seconds, part.end) - part.start, 0.0) : 0;

  const int64_t first = std::llround(part.start * format.rate);
  if (first > 0) left_ = first - decoder_->skip(first), slack_ = 0;
  for (std::vector<float> unused(first > 0 ? 1 << 14 : 0); first > 0 && left_ > 0;) read(unused);
  // Kaldi lets a segment end half a second after its recording.
  left_ = std::isinf(part.end) ? INT64_MAX : std::llround(part.end * format.rate) - first;
  slack_ = std::isinf(part.end) ? INT64_MAX : format.rate / 2;
}

std::span<float> AudioReader::read(std::span<float> samples) {
  const int channels = format().channels;
  if (left_ < 0) return {};
  samples = samples.first(std::min(std::ssize(samples) / channels, left_) * channels);
  samples = samples.first(samples.empty() ? 0 : decoder_->read(samples));
  left_ -= std::ssize(samples) / channels;
  if (const auto is_wild = [](float sample) { return !std::isfinite(sample); };
      std::ranges::count_if(samples, is_wild) > 0) {
    std::ranges::replace_if(samples, is_wild, 0);
    input_.damage = "has samples that are NaN or infinite; they are read as zeros";
  }
  if (!samples.empty()) return samples;
  if (!input_.fault.empty()) throw FileError(input_.name, "{}", input_.fault);
  if (std::exchange(left_, -1) > slack_) throw FileError(input_.name, "ends before a segment of it does");
  if (is_damaged()) reporter_.warn(fmt::format("{}: {}", input_.name.string(), input_.damage));
  return {};
}

}  // namespace quell
