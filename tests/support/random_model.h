#pragma once

#include "nnet/model.h"

namespace quell {

/// Untrained, at 8 kHz.
Model random_dense_model(const DenseConfig& dense = {.hidden = {24}});
/// Untrained, but with biases and gains that are not all alike.
Model random_band_model(const BandConfig& band = {.width = 16, .depth = 3}, int rate = 48000);
/// The same for any graph.
Weights random_weights(const Graph& graph);

}  // namespace quell
