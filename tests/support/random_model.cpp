#include "tests/support/random_model.h"

#include "nnet/dense_coding.h"
#include "nnet/train/band/band_learner.h"
#include "nnet/train/dense_learner.h"
#include "tests/support/signals.h"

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

Model random_band_model(const BandConfig& band) {
  Model model{.config = {.network = NetworkKind::band, .band = band}};
  model.config.resolve();
  const Weights initial = initial_band_weights(band, 1);
  for (uint64_t seed = 0; const auto& [name, array] : initial.arrays()) {
    model.weights.set(name, {array.shape, sum_of(array.values, white_noise(std::ssize(array.values), 0.05, ++seed))});
  }
  return model;
}

}  // namespace quell
