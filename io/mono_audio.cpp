#include "io/mono_audio.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "features/resampling/resampler.h"
#include "io/audio/sample_chunks.h"
#include "io/audio_writer.h"
#include "io/byte_order.h"

namespace quell {
namespace {

void append(std::vector<float>& samples, std::span<const float> more) {
  samples.insert(samples.end(), more.begin(), more.end());
}
void append(SampleStore& samples, std::span<const float> more) { samples.append(more); }

template <class Samples>
Mono<Samples> read(const std::filesystem::path& path, Reporter& reporter, int rate, const Excerpt& part,
                   bool takes_first = false) {
  AudioReader reader(path, reporter, {}, 0, part);
  const int channels = reader.format().channels, mixed = takes_first ? 1 : channels;
  if (const int tracks = reader.format().tracks; tracks > 1)
    reporter.warn(fmt::format("{}: has {} sound tracks; only the first is used", path.string(), tracks));
  Mono<Samples> audio{.rate = rate == 0 ? reader.format().rate : rate};
  Resampler resampler(reader.format().rate, audio.rate, 1);
  std::vector<float> block(1 << 14), resampled;
  double energy_apart = 0, energy_of_sum = 0;
  for (size_t frames = 1; frames > 0; resampled.clear()) {
    frames = reader.read(block).size() / channels;
    for (size_t frame = 0; channels > 1 && frame < frames; ++frame) {
      const float* first = &block[frame * channels];
      const double sum = std::accumulate(first, first + mixed, 0.0);
      energy_apart = std::inner_product(first, first + mixed, first, energy_apart);
      energy_of_sum += sum * sum;
      block[frame] = static_cast<float>(sum / mixed);
    }
    frames > 0 ? resampler.process(std::span(block).first(frames), resampled) : resampler.finish(resampled);
    append(audio.samples, resampled);
  }
  // The two are equal for unrelated channels. One that is wired the wrong way round takes away from the sum.
  if (energy_of_sum >= energy_apart / 4) return audio;
  if (is_pipe(path)) throw FileError(path, "its channels cancel each other; send only one through the pipe");
  reporter.warn(fmt::format("{}: its channels cancel each other, so only the first is used", path.string()));
  Reporter unheard;
  return read<Samples>(path, unheard, rate, part, true);
}

}  // namespace

MonoAudio read_mono(const std::filesystem::path& path, Reporter& reporter, int rate, const Excerpt& part) {
  return read<std::vector<float>>(path, reporter, rate, part);
}

Mono<SampleStore> store_mono(const std::filesystem::path& path, Reporter& reporter, int rate, const Excerpt& part) {
  return read<SampleStore>(path, reporter, rate, part);
}

void write_mono(const std::filesystem::path& path, const MonoAudio& audio, Reporter& reporter) {
  AudioWriter writer(path, {.rate = audio.rate}, reporter);
  writer.write(audio.samples);
  writer.commit();
}

std::string wav_bytes(const MonoAudio& audio) {
  std::string bytes = raw_wav_header({SampleType::int16, audio.rate, 1}, sizeof(int16_t) * audio.samples.size());
  for (const float sample : audio.samples)
    append_number<int16_t>(bytes, std::lround(std::clamp(sample * 32768, -32768.0F, 32767.0F)), std::endian::little);
  return bytes;
}

}  // namespace quell
