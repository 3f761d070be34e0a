#pragma once

#include "nnet/graph/graph.h"
#include "nnet/tensor.h"

namespace quell {

/// A graph with its weights on a device. They never change, so any number of streams may share them.
class Network {
 public:
  /// `packing` is for all but the first and the last layer, which are small and lose most by rounding. Throws an Error
  /// that names any tensor which is missing or does not fit.
  Network(Backend& backend, Graph graph, const Weights& weights, Precision precision = Precision::fp32,
          Packing packing = Packing::exact);

  const Graph& graph() const { return graph_; }
  std::span<const TensorView> parameters() const { return parameters_; }

 private:
  Graph graph_;
  std::vector<Tensor> tensors_;
  std::vector<TensorView> parameters_;
};

}  // namespace quell
