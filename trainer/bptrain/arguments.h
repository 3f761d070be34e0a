#pragma once

#include <filesystem>
#include <vector>

#include "base/settings.h"
#include "trainer/dense/dense_learner.h"
#include "trainer/optimisers/optimiser.h"

namespace quell {

/// BPtrain's noise estimate is the mean of this many frames.
inline constexpr int kBptrainNoiseFrames = 6;

/// The arguments of BPtrain, under its names. docs/bptrain.md says what an epoch does with them.
struct BptrainArguments {
  struct Interval {
    float min = -0.1F, max = 0.1F;
  };

  std::filesystem::path fea_file, targ_file, norm_file, initwts_file, outwts_file, log_file;
  Segment train_sentences, cv_sentences;
  std::vector<int> layersizes;
  std::optional<int> numlayers;
  Activation activation = Activation::relu;
  int fea_dim = 0, fea_context = 0, targ_offset = 0;
  int bunchsize = 0;
  int64_t traincache = 102400;
  float lrate = 0, momentum = 0, weightcost = 0;
  int dropoutflag = 0;
  DropoutRates omit;
  int64_t seed = 0;
  Interval initial_weights, initial_biases;
  int gpu_used = 1;

  void declare(Settings& settings);
  /// Throws a UsageError if some contradict each other, or the number of ranks.
  void validate(int ranks) const;

  DenseShape shape() const { return {layersizes, activation}; }
  WindowLayout layout() const;
  DropoutRates dropout() const { return dropoutflag != 0 ? omit : DropoutRates(); }
  /// The options with which our optimiser takes BPtrain's steps.
  OptimiserOptions optimiser(int64_t steps) const;
};

}  // namespace quell
