#include "features/io/audio_writer.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "features/io/extension.h"
#include "features/io/output_file.h"

namespace quell {

class AudioWriter::Encoder {
 public:
  OutputFile output;
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file{nullptr, sf_close};
};

AudioWriter::AudioWriter(const std::filesystem::path& path, const AudioFormat& format, Reporter& /*reporter*/)
    : encoder_(new Encoder{OutputFile(path)}) {
  if (extension_of(path) != ".wav" && extension_of(path) != ".flac") throw FileError(path, "must be .wav or .flac");
  SF_INFO info{.samplerate = format.rate,
               .channels = format.channels,
               .format = (extension_of(path) == ".wav" ? SF_FORMAT_WAV : SF_FORMAT_FLAC) | SF_FORMAT_PCM_16};
  encoder_->file.reset(sf_open(encoder_->output.temporary_path().c_str(), SFM_WRITE, &info));
  if (!encoder_->file) throw FileError(path, "cannot be written: {}", sf_strerror(nullptr));
}

AudioWriter::~AudioWriter() = default;

void AudioWriter::write(std::span<const float> samples) {
  std::vector<int16_t> steps(samples.size());
  std::ranges::transform(samples, steps.begin(), [](float sample) {
    return static_cast<int16_t>(std::lrint(std::clamp(sample * 32768, -32768.0F, 32767.0F)));
  });
  if (sf_write_short(encoder_->file.get(), steps.data(), std::ssize(steps)) != std::ssize(steps))
    throw FileError(encoder_->output.path(), "cannot be written: {}", sf_strerror(encoder_->file.get()));
}

void AudioWriter::commit() {
  encoder_->file.reset();
  encoder_->output.commit();
}

void write_mono(const std::filesystem::path& path, const MonoAudio& audio, Reporter& reporter) {
  AudioWriter writer(path, {.rate = audio.rate}, reporter);
  writer.write(audio.samples);
  writer.commit();
}

}  // namespace quell
