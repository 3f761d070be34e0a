#include "trainer/task_sources.h"

#include "base/error.h"
#include "trainer/band_task.h"
#include "trainer/mixed_dense_task.h"

namespace quell {

void TaskSources::declare(Settings& settings) {
  settings.add("noisy", noisy, "SRC", "noisy speech, as audio or as log power spectra");
  settings.add("clean", clean, "SRC", "the same speech without the noise");
  settings.add("speech", mixing.speech, "SRC", "or clean speech, for fresh mixtures at every step");
  settings.add("noise", mixing.noise, "SRC", "the noise to mix with it");
  settings.add("rooms", mixing.rooms, "SRC", "impulse responses of rooms, to add reverberation");
  settings.add("valid-noisy", valid_noisy, "SRC", "held-out noisy speech, by which the best model is chosen");
  settings.add("valid-clean", valid_clean, "SRC", "its clean partner");
}

void TaskSources::validate() const {
  const bool has_pairs = !noisy.empty() && !clean.empty() && mixing.speech.empty() && mixing.noise.empty();
  const bool has_mixtures = noisy.empty() && clean.empty() && !mixing.speech.empty() && !mixing.noise.empty();
  if (!has_pairs && !has_mixtures) throw UsageError("give either --noisy and --clean, or --speech and --noise");
  if (has_pairs && !mixing.rooms.empty()) throw UsageError("--rooms goes with --speech and --noise, not with pairs");
  if (valid_noisy.empty() != valid_clean.empty())
    throw UsageError("give both --valid-noisy and --valid-clean, or neither");
}

// The small held-out set is read first, so that a fault in it is found at once.
Task TaskSources::load(TrainingBackend& backend, const TrainConfig& config, int threads, Reporter& reporter) const {
  ThreadPool pool(threads);
  const int rate = config.model.rate;
  const auto corpus = [&] { return load_mix_corpus(mixing, rate, config.mixing, pool, reporter); };

  if (config.model.network == NetworkKind::band) {
    std::vector<ClipPair> validation;
    if (!valid_noisy.empty()) validation = load_clip_pairs(valid_noisy, valid_clean, rate, pool, reporter);
    if (are_mixed()) return make_band_task(backend, config, corpus(), std::move(validation));
    return make_band_task(backend, config, load_clip_pairs(noisy, clean, rate, pool, reporter), std::move(validation));
  }
  std::vector<FramePair> validation;
  if (!valid_noisy.empty()) validation = load_frame_pairs(valid_noisy, valid_clean, config.model, pool, reporter);
  if (are_mixed()) return make_mixed_dense_task(backend, config, corpus(), std::move(validation), pool, reporter);
  return make_dense_task(backend, config, load_frame_pairs(noisy, clean, config.model, pool, reporter),
                         std::move(validation), pool, reporter);
}

}  // namespace quell
