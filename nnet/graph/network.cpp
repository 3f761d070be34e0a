#include "nnet/graph/network.h"

namespace quell {

Network::Network(Backend& backend, Graph graph, const Weights& weights, Precision precision, Packing packing)
    : graph_(std::move(graph)) {
  for (const Layer& layer : graph_.layers()) {
    for (const ParameterSpec& spec : layer.parameters()) {
      Tensor& tensor = tensors_.emplace_back(backend, weights.matrix(spec.name, spec.shape),
                                             spec.is_operand ? precision : Precision::fp32);
      // Packed weights pay when each frame brings several rows.
      if (spec.is_operand && graph_.bands() > 1)
        tensor.pack(backend, graph_.is_outer(layer) ? Packing::exact : packing);
      parameters_.push_back(tensor);
    }
  }
  backend.wait();  // Other back ends may read the weights next.
}

}  // namespace quell
