#include "cli/enhance_file.h"

#include <vector>

#include "features/io/audio_reader.h"
#include "features/io/audio_writer.h"
#include "features/io/resampler.h"

namespace quell {

void enhance_file(const std::filesystem::path& in, const std::filesystem::path& out, const Denoiser& denoiser,
                  Backend& backend, Reporter& reporter, const Enhancer::SpectrumListener& listener) {
  constexpr int kBlockSeconds = 4;
  AudioReader reader(in, reporter);
  const AudioFormat& format = reader.format();
  AudioWriter writer(out, format, reporter);
  const int model_rate = denoiser.framing(format.rate).rate;
  Resampler to_model(format.rate, model_rate, format.channels);
  Enhancer enhancer(denoiser, backend, model_rate, format.channels, listener);
  Resampler from_model(model_rate, format.rate, format.channels);

  std::vector<float> block(kBlockSeconds * format.rate * format.channels);
  std::vector<float> noisy;
  std::vector<float> enhanced;
  std::vector<float> output;
  size_t owed = 0;
  for (bool is_last = false; !is_last;) {
    const auto input = reader.read(block);
    is_last = input.empty();
    owed += input.size();
    noisy.clear();
    enhanced.clear();
    output.clear();

    to_model.process(input, noisy);
    if (is_last) to_model.finish(noisy);
    enhancer.process(noisy, enhanced);
    if (is_last) enhancer.finish(enhanced);
    from_model.process(enhanced, output);
    if (is_last) {
      from_model.finish(output);
      output.resize(owed);  // Two resamplers may round the length by a sample or so.
    }
    writer.write(output);
    owed -= output.size();
  }
  writer.commit();
}

}  // namespace quell
