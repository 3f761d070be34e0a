#pragma once

#include "nnet/dense/dense_config.h"
#include "nnet/graph/graph.h"

namespace quell {

/// The dropout after each hidden layer.
struct HiddenDropout {
  float probability = 0;
  bool keeps_mean = true;
};

/// Some layers of a dense network, from `first` on; by default all.
Graph dense_graph(const DenseShape& shape, const HiddenDropout& hidden = {}, int first = 0, int count = -1);

}  // namespace quell
