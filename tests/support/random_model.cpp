#include "tests/support/random_model.h"

#include "nnet/dense_coding.h"
#include "nnet/train/dense_learner.h"

namespace quell {

Model random_dense_model(const DenseConfig& dense) {
  Model model{.config = {.rate = 8000, .dense = dense}};
  model.config.resolve();
  const int bins = model.config.framing().bins();
  model.weights = initial_dense_weights(model.config.dense.shape(bins), 1);
  const Normaliser usual{std::vector<float>(bins, 19), std::vector<float>(bins, 0.5F)};
  DenseCoding{dense.target, usual, usual}.store(model.weights);
  return model;
}

}  // namespace quell
