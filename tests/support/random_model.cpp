#include "tests/support/random_model.h"

#include "nnet/dense/dense_coding.h"
#include "nnet/graph/graph.h"
#include "tests/support/signals.h"

namespace quell {

Model random_dense_model(const DenseConfig& dense) {
  Model model{.config = {.rate = 8000, .dense = dense}};
  model.config.resolve();
  const int bins = model.config.framing().bins();
  model.weights = model.config.graph().first_weights(1);
  const Normaliser usual{std::vector<float>(bins, 19), std::vector<float>(bins, 0.5F)};
  DenseCoding{dense.target, usual, usual}.store(model.weights);
  return model;
}

Model random_band_model(const BandConfig& band, int rate) {
  Model model{.config = {.network = NetworkKind::band, .rate = rate, .band = band}};
  model.config.resolve();
  model.weights = random_weights(model.config.graph());
  return model;
}

Weights random_weights(const Graph& graph) {
  const Weights initial = graph.first_weights(1);
  Weights weights;
  for (uint64_t seed = 0; const auto& [name, array] : initial.arrays()) {
    weights.set(name, {array.shape, sum_of(array.values, white_noise(std::ssize(array.values), 0.05, ++seed))});
  }
  return weights;
}

}  // namespace quell
