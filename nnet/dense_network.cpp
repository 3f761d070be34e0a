#include "nnet/dense_network.h"

namespace quell {

DenseNetwork::DenseNetwork(Backend& backend, const DenseShape& shape, const Weights& weights) {
  const auto place = [&](const Matrix& values) { return tensors_.emplace_back(backend, values).view(); };
  for (int layer = 0; layer < shape.layers(); ++layer) {
    layers_.push_back({place(weights.matrix(DenseShape::weight_name(layer), shape.weight_shape(layer))),
                       place(weights.matrix(DenseShape::bias_name(layer), shape.bias_shape(layer))),
                       shape.activation(layer)});
  }
  backend.wait();  // Other back ends may read the weights next.
}

DenseActivations::DenseActivations(Backend& backend, const DenseShape& shape, int rows, Precision precision) {
  for (int layer = 0; layer < shape.layers(); ++layer)
    values_.emplace_back(backend, rows, shape.sizes[layer], precision);
  values_.emplace_back(backend, rows, shape.sizes.back());
}

TensorView DenseActivations::forward(Backend& backend, std::span<const DenseLayer> layers, int rows,
                                     std::span<const Dropout> dropouts) const {
  TensorView values = input().first_rows(rows);
  for (size_t next = 1; const DenseLayer& layer : layers) {
    const TensorView output = values_[next].view().first_rows(rows);
    backend.dense(values, layer, next < dropouts.size() ? dropouts[next] : Dropout(), output);
    values = output;
    ++next;
  }
  return values;
}

}  // namespace quell
