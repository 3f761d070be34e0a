#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/matrix.h"
#include "nnet/model.h"
#include "trainer/data/corpus.h"
#include "trainer/data/pair_samples.h"

namespace quell {

/// The log power spectra of one utterance with and without noise, equally long.
struct FramePair {
  std::string name;
  Matrix noisy, clean;
  Matrix noise;  ///< Of their difference: only from audio, and only for a model that needs it.
  int label_columns = 0;
  std::vector<int32_t> labels;  ///< As in an Utterance: the clean pfile's, or else the noisy one's.

  static FramePair of(const PairSamples& samples, const ModelConfig& model);
};

inline int64_t length_of(const FramePair& pair) { return pair.noisy.rows(); }
FramePair part_of(const FramePair& pair, Segment frames);

/// Pairs with nothing to learn from are named and passed over; any other fault is an Error.
Corpus<FramePair> open_frame_pairs(TaskContext& context, const PairFiles& files, const ModelConfig& model);

}  // namespace quell
