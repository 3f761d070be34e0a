#include "trainer/task_sources.h"

#include <algorithm>

#include "base/error.h"
#include "io/audio_reader.h"
#include "io/feature_file.h"
#include "io/sources.h"

namespace quell {

void TaskSources::declare(Settings& settings) {
  settings.add("noisy", noisy, "SRC", "noisy speech, as audio or as log power spectra");
  settings.add("clean", clean, "SRC", "the same speech without the noise");
  settings.add("speech", mixing.speech, "SRC", "or clean speech, for dynamic mixtures at every step");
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

bool TaskSources::hold_features() const {
  if (noisy.empty() || is_pipe(noisy)) return has_feature_extension(noisy);
  return std::ranges::any_of(list_source(noisy, Content::audio_or_features),
                             [](const SourceFile& file) { return holds_features(file.path, file.part); });
}

int TaskSources::highest_rate() const {
  constexpr int64_t kSampledFiles = 16;
  Reporter silent;  // Warnings come when the files are read.
  int rate = 0;
  for (const std::filesystem::path& source : are_mixed() ? mixing.speech : std::vector{clean}) {
    if (source.empty() || is_pipe(source)) continue;
    const std::vector<SourceFile> files = list_source(source, Content::audio_or_features);
    for (int64_t index = 0; index < std::ssize(files); index += divide_up(std::ssize(files), kSampledFiles)) {
      const SourceFile& file = files[index];
      if (!is_pipe(file.path) && !holds_features(file.path, file.part))
        rate = std::max(rate, AudioReader(file.path, silent, {}, 0, file.part).format().rate);
    }
  }
  return rate;
}

}  // namespace quell
