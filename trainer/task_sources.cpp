#include "trainer/task_sources.h"

#include "base/error.h"
#include "trainer/band/band_task.h"
#include "trainer/dense/mixed_dense_task.h"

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
Task TaskSources::load(Site& site, const TrainConfig& config) const {
  const auto held_out = [&](const auto& open, const auto& how) {
    decltype(open(site, noisy, clean, how).held) pairs;
    if (valid_noisy.empty()) return pairs;
    const auto corpus = open(site, valid_noisy, valid_clean, how);
    return site.ranks.is_leader() ? corpus.read_all(site) : pairs;
  };
  const int rate = config.model.rate;
  const auto corpus = [&] { return open_mix_corpus(site, mixing, rate, config.mixing); };

  if (config.model.network == NetworkKind::band) {
    const std::vector<ClipPair> validation = held_out(open_clip_pairs, rate);
    if (are_mixed()) return make_band_task(site, config, corpus(), validation);
    return make_band_task(site, config, open_clip_pairs(site, noisy, clean, rate), validation);
  }
  std::vector<FramePair> validation = held_out(open_frame_pairs, config.model);
  if (are_mixed()) return make_mixed_dense_task(site, config, corpus(), std::move(validation));
  return make_dense_task(site, config, open_frame_pairs(site, noisy, clean, config.model), std::move(validation));
}

}  // namespace quell
