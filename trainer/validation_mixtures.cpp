#include "trainer/validation_mixtures.h"

#include <cmath>

#include "trainer/devices.h"
#include "trainer/mixing/mixed_clips.h"

namespace quell {

std::vector<PairSamples> validation_mixtures(const TrainConfig& config, MixCorpus corpus, double seconds, int threads) {
  TrainConfig own{.batch = 1, .mixing = config.mixing, .mixes = true};
  const Framing framing = Framing::standard(config.model.rate);
  own.model = {NetworkKind::band, framing.rate, framing.frame, framing.hop, WindowShape::sqrt_hann};
  // One clip without noise would outweigh all others in the mean SI-SDR.
  own.mixing.clean_probability = 0;

  const auto cpu = open_cpu();
  const auto backend = cpu->open_training_backend(threads);
  Reporter silent;
  TaskContext context(*cpu, *backend, threads, silent);
  MixedClips clips(context, own, std::move(corpus));
  const Tensor noisy(*backend, 1, own.clip_samples()), clean(*backend, 1, own.clip_samples());
  const auto samples_in = [&](const Tensor& clip) {
    const Matrix row = download(*backend, clip);
    return std::vector(row.values().begin(), row.values().end());
  };
  const Buffer<int64_t> counter(*backend, 1);
  std::vector<PairSamples> pairs;
  for (int64_t step = 0; step < std::llround(std::ceil(seconds / own.clip.seconds)); ++step) {
    counter.upload(*backend, {&step, 1});
    clips.prepare(step);
    clips.mixer().mix_samples(counter.data(), noisy, clean);
    pairs.push_back({fmt::format("mixture {}", step + 1), samples_in(noisy), samples_in(clean)});
  }
  return pairs;
}

}  // namespace quell
