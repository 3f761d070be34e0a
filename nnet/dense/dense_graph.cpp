#include "nnet/dense/dense_graph.h"

namespace quell {

Graph dense_graph(const DenseShape& shape, const HiddenDropout& hidden, int first, int count) {
  Graph graph(shape.sizes[first]);
  for (int layer = first; layer < (count < 0 ? shape.layers() : first + count); ++layer) {
    graph.add_layer("dense", DenseShape::layer_name(layer), [&](Value x) {
      // A ReLU passes half of the variance (He et al., 2015).
      const Activation activation = shape.activation(layer);
      const Value y =
          activate(linear("", x, shape.sizes[layer + 1], {activation == Activation::relu ? 2.0 : 1.0}), activation);
      return layer + 1 < shape.layers() ? dropout(y, hidden.probability, hidden.keeps_mean) : y;
    });
  }
  return graph;
}

}  // namespace quell
