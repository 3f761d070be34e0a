#pragma once

#include <optional>

#include "nnet/model.h"
#include "score/audio_figure.h"
#include "trainer/data/pair_samples.h"

namespace quell {

/// Means over the recordings that have enough speech for each.
struct SpeechScores {
  std::optional<double> stoi, si_sdr;
};

/// Enhances held-out recordings on the CPU, as `quell enhance` would, and measures them as `quell score` would.
class SpeechMeter {
 public:
  SpeechMeter(ModelConfig config, std::vector<PairSamples> recordings, int threads);

  SpeechScores measure(const Weights& weights);
  /// The starts of a few recordings, by name: noisy, enhanced and clean.
  std::vector<std::pair<std::string, AudioVersions>> examples(const Weights& weights) const;

 private:
  ModelConfig config_;
  std::vector<PairSamples> recordings_;
  ThreadPool threads_;
};

}  // namespace quell
