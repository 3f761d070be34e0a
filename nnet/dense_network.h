#pragma once

#include <span>
#include <vector>

#include "nnet/dense_config.h"
#include "nnet/tensor.h"
#include "nnet/weights.h"

namespace quell {

/// A dense network's weights on a device. They never change, so any number of streams may share them.
class DenseNetwork {
 public:
  DenseNetwork(Backend& backend, const DenseShape& shape, const Weights& weights);

  std::span<const DenseLayer> layers() const { return layers_; }

 private:
  std::vector<Tensor> tensors_;
  std::vector<DenseLayer> layers_;
};

/// The values that flow through a dense network for one batch, in training or in one stream.
class DenseActivations {
 public:
  /// The last layer's output is fp32 whatever the `precision`.
  DenseActivations(Backend& backend, const DenseShape& shape, int rows, Precision precision);

  /// What goes into a layer: the batch for layer 0, else what the layer below gave.
  TensorView input(int layer = 0) const { return values_[layer]; }
  TensorView output() const { return values_.back(); }

  /// Runs the first `rows` rows of `input()` through the layers. `dropouts` has one entry for the input of each
  /// layer, or none; whoever fills the batch applies the first.
  TensorView forward(Backend& backend, std::span<const DenseLayer> layers, int rows,
                     std::span<const Dropout> dropouts = {}) const;

 private:
  std::vector<Tensor> values_;
};

}  // namespace quell
