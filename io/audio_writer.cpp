#include "io/audio_writer.h"

#include <cmath>

#include "base/error.h"

namespace quell {

using enum SampleType;

static AudioFormat describe(const std::filesystem::path& path, const std::filesystem::path& name, int track) {
  AudioInput input(path);
  input.name = name;
  return libav().open(input, {}, track)->format;
}

bool is_writable_audio(const std::filesystem::path& path) {
  return has_audio_extension(path) && find_container(path) != &kContainers.back();
}

AudioWriter::AudioWriter(const std::filesystem::path& path, std::vector<AudioFormat> tracks, Reporter& reporter,
                         const std::optional<RawFormat>& raw, int bit_rate)
    : output_(path),
      tracks_(std::move(tracks)),
      reporter_(reporter),
      is_bare_(!output_.file || (raw && !has_audio_extension(path))) {
  AudioFormat& format = tracks_.front();
  check_limits(output_.name, format);
  if (!is_bare_ && !is_writable_audio(path))
    throw FileError(path, "is no kind of audio that Quell writes; try .wav, .flac, .mp3, .m4a or .mkv");
  Container container = is_bare_ ? kContainers.front() : *find_container(path);
  if (raw && !has_audio_extension(path)) {
    format.sample_type = raw->sample_type;
    container.muxer = raw->sample_type == int16 ? "s16le" : "f32le";
  }
  const bool is_pcm =
      !is_bare_ && container.sndfile_type != 0 && (format.sample_type != int64 || container.muxer.empty());
  if (is_pcm && tracks_.size() > 1) throw FileError(path, "can hold only one sound track");
  if (is_pcm) encoder_ = copy_pcm(output_, *find_container(path), format);
  // Tags and speaker positions are libav's to read, also where libsndfile reads the samples.
  if (!encoder_ && !format.source.empty() && format.codec.empty()) {
    const AudioFormat seen = describe(format.source, format.source, 0);
    std::tie(format.tags, format.contents, format.speaker_mask) = std::tie(seen.tags, seen.contents, seen.speaker_mask);
  }
  if (!encoder_)
    encoder_ = is_pcm ? create_pcm(output_, container, format)
                      : libav().create(output_, container, tracks_, bit_rate, reporter);
  if (bit_rate > 0 && is_pcm) reporter.warn(fmt::format("{}: is lossless, so --bitrate has no effect", path.string()));
}

bool AudioWriter::has_headroom(size_t track) const {
  return encoder_->types[track] == float32 || encoder_->types[track] == float64;
}

void AudioWriter::write(std::span<const float> samples, size_t track) {
  // By SampleType, the steps from zero to full scale.
  constexpr std::array kSteps{0x1p7, 0x1p15, 0x1p23, 0x1p31, 0x1p62, 0.0, 0.0, 0x1p15, 0x1p15};
  const double steps = kSteps[static_cast<size_t>(encoder_->types[track])], step = steps > 0 ? 1 / steps : 0;
  for (const size_t most = 4096 * tracks_[track].channels; !samples.empty(); samples = samples.subspan(block_.size())) {
    block_.assign(samples.begin(), samples.begin() + static_cast<ptrdiff_t>(std::min(samples.size(), most)));
    int not_finite = 0, clipped = 0;  // Not the members, which would keep the loops from being vectorised.
    for (float& sample : block_) {
      not_finite += std::isfinite(sample) ? 0 : 1;
      sample = std::isfinite(sample) ? sample : 0;
    }
    for (float& sample : has_headroom(track) ? std::span<float>() : block_) {
      clipped += std::abs(sample) > 1 ? 1 : 0;
      constexpr double kRounder = 0x1.8p52;
      sample = static_cast<float>((std::clamp(sample * steps, -steps, steps - 1) + kRounder - kRounder) * step);
    }
    not_finite_ += not_finite, clipped_ += clipped;
    encoder_->write(track, block_);
    written_ += std::ssize(block_);
    if (output_.failure) std::rethrow_exception(output_.failure);
  }
}

// Muxers drop what they have no place for without a word, so the output is opened again and compared.
void AudioWriter::report_losses() {
  const AudioFormat& before = tracks_.front();
  const bool is_alike = !is_bare_ && extension_of(before.source) == extension_of(output_.name);
  const bool is_read = !is_bare_ && (!before.contents.empty() || find_container(output_.name)->sndfile_type == 0);
  AudioFormat after;
  try {
    if (is_read) after = describe(output_.file->temporary_path(), output_.name, encoder_->first_track);
  } catch (const FileError&) {
    if (written_ > 0) throw;
    throw FileError(output_.name, "cannot be written: there are no samples, and this format needs some");
  }
  std::vector<std::string> lost;
  std::ranges::set_difference(before.contents, after.contents, std::back_inserter(lost));
  if (is_bare_) std::erase_if(lost, [](const std::string& what) { return what.starts_with("the "); });
  if (is_alike && before.is_lossless && !after.is_lossless) lost.emplace_back("lossless sound");
  if (lost.empty()) return;
  if (std::error_code error; equivalent(before.source, output_.name, error))
    throw FileError(output_.name, "is left as it is, since it would lose {}; write to another file", abridged(lost));
  reporter_.warn(fmt::format("{}: is written without {}", output_.name.string(), abridged(lost)));
}

OutputFile* AudioWriter::finish() {
  encoder_->finish();
  if (output_.failure) std::rethrow_exception(output_.failure);
  if (!encoder_->keeps_all) report_losses();
  for (const auto& [count, what] :
       {std::pair{not_finite_, "NaN or infinite, and written as zero"}, {clipped_, "clipped at full scale"}}) {
    if (count > 0)
      reporter_.warn(fmt::format("{}: {} {} {}", output_.name.string(), counted(count, "sample"),
                                 count == 1 ? "was" : "were", what));
  }
  return output_.file ? &*output_.file : nullptr;
}

}  // namespace quell
