#include "nnet/graph/onnx_nodes.h"

#include <fmt/format.h>

#include <map>

namespace quell::onnx {

namespace {

Value add_layer(Builder& builder, const Layer& layer, const Value& input) {
  std::map<int, Value> values{{0, input}};
  for (int index = 0; const Node& node : layer.nodes()) {
    Call call{builder, fmt::format("{}.{}", layer.name(), index++), layer.bands(), layer.values()[node.output].cols};
    for (const int id : node.inputs) {
      const ValueSpec& spec = layer.values()[id];
      call.inputs.push_back(spec.is_part() ? slice(values.at(spec.whole), 1, spec.first_col, spec.cols)
                                           : values.at(id));
    }
    for (int i = 0; i < node.parameter_count; ++i) {
      call.parameters.push_back(builder.weight(layer.parameters()[node.first_parameter + i].name));
    }
    values.emplace(node.output, node.operation.visit([&](const auto& kind) { return kind.to_onnx(call); }));
  }
  return values.at(layer.output());
}

}  // namespace

Value add_graph(Builder& builder, const Graph& graph, Value input) {
  graph.require_causal();
  for (const Layer& layer : graph.layers()) input = add_layer(builder, layer, input);
  return input;
}

}  // namespace quell::onnx
