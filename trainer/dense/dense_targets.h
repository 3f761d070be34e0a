#pragma once

#include <optional>
#include <vector>

#include "features/mfcc.h"
#include "nnet/dense/dense_coding.h"
#include "nnet/model.h"
#include "trainer/data/frame_pairs.h"

namespace quell {

/// Makes all that a dense network is to predict for a pair, normalised by the statistics of a training set.
class DenseTargets {
 public:
  /// The weights of a model to start from bring their own normalisers.
  DenseTargets(const ModelConfig& config, const std::optional<Weights>& initial, const std::vector<FramePair>& training,
               ThreadPool& pool);

  const DenseCoding& coding() const { return coding_; }
  /// A row for each frame: the target, then the extra outputs. Throws an Error if a label is missing or out of range.
  Matrix of(const FramePair& pair) const;

 private:
  float label_of(const FramePair& pair, int64_t frame) const;

  ExtraOutputs extras_;
  bool needs_noise_;
  int size_;
  DenseCoding coding_;
  std::optional<MelCepstrum> cepstrum_;
  Normaliser mfcc_normaliser_;
};

}  // namespace quell
