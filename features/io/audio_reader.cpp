#include "features/io/audio_reader.h"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>

#include "base/error.h"
#include "features/io/extension.h"
#include "features/io/resampler.h"

namespace quell {

class AudioReader::Decoder {
 public:
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file{nullptr, sf_close};
  AudioFormat format;
};

AudioReader::AudioReader(const std::filesystem::path& path, Reporter& /*reporter*/)
    : decoder_(std::make_unique<Decoder>()) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  SF_INFO info{};
  decoder_->file.reset(sf_open(path.c_str(), SFM_READ, &info));
  if (!decoder_->file) throw FileError(path, "cannot be read: {}", sf_strerror(nullptr));
  decoder_->format = {info.samplerate, info.channels};
}

AudioReader::~AudioReader() = default;

const AudioFormat& AudioReader::format() const { return decoder_->format; }

std::span<float> AudioReader::read(std::span<float> samples) {
  const int channels = format().channels;
  return samples.first(sf_readf_float(decoder_->file.get(), samples.data(), std::ssize(samples) / channels) * channels);
}

MonoAudio read_mono(const std::filesystem::path& path, Reporter& reporter, int rate) {
  constexpr size_t kBlockSamples = 1 << 14;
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

bool has_audio_extension(const std::filesystem::path& path) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff", ".sph"});
  return std::ranges::count(kExtensions, extension_of(path)) > 0;
}

}  // namespace quell
