#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "trainer/data/corpus.h"
#include "trainer/data/pair_samples.h"
#include "trainer/mixing/audio_pool.h"
#include "trainer/mixing/mixer_options.h"

// Audio on its way from files to the pool. Files are brought to one channel at `rate`. Silent ones are named and passed
// over; any other fault is an Error.

namespace quell {

struct MixSources {
  std::vector<std::filesystem::path> speech, noise;
  std::filesystem::path rooms;  ///< May be empty.
};

/// A file of speech or noise.
struct WeightedTake {
  Take samples;
  double weight = 1;  ///< How likely each sample is to be drawn, against those of other sources.

  friend int64_t length_of(const WeightedTake& recording) { return std::ssize(recording.samples); }
  friend WeightedTake part_of(const WeightedTake& recording, Segment range) {
    return {part_of(recording.samples, range), recording.weight};
  }
};

/// What mixtures are made of, at one rate.
struct MixCorpus {
  Corpus<WeightedTake> speech, noise;
  std::vector<Take> rooms;  ///< From `aligned_response`; there may be none.
};

MixCorpus open_mix_corpus(TaskContext& context, const MixSources& sources, int rate, const MixerOptions& options);

/// A recording with and without noise, as its speech and the rest. Both are equally long.
struct ClipPair {
  std::string name;
  Take speech, noise;
  float gain = 1;  ///< Brings both back to the files' level.

  static ClipPair of(std::string name, std::span<const float> noisy, std::span<const float> clean);

  friend int64_t length_of(const ClipPair& pair) { return std::ssize(pair.speech); }
  friend ClipPair part_of(const ClipPair& pair, Segment range) {
    return {pair.name, part_of(pair.speech, range), part_of(pair.noise, range), pair.gain};
  }
};

Corpus<ClipPair> open_clip_pairs(TaskContext& context, const PairFiles& files);

}  // namespace quell
