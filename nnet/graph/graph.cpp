#include "nnet/graph/graph.h"

#include "base/error.h"

namespace quell {

void Graph::add_layer(std::string kind, std::string name, FunctionRef<Value(Value)> define) {
  const uint32_t streams = layers_.empty() ? 0 : layers_.back().random_streams();
  layers_.emplace_back(Layer::Place{std::move(kind), std::move(name), output_cols(), bands_, streams}, define);
}

int Graph::output_cols() const {
  return layers_.empty() ? input_cols_ : layers_.back().values()[layers_.back().output()].cols;
}

std::vector<ParameterSpec> Graph::parameters() const {
  std::vector<ParameterSpec> all;
  for (const Layer& layer : layers_) {
    for (const ParameterSpec& parameter : layer.parameters()) {
      all.push_back(parameter);
      all.back().is_hidden = parameter.is_operand && &layer != &layers_.back();
    }
  }
  return all;
}

Weights Graph::first_weights(uint64_t seed) const {
  Weights weights;
  for (uint64_t index = 0; const ParameterSpec& parameter : parameters()) {
    Random random(seed, RandomUse::weights, index++);
    std::vector<float> values(parameter.size());
    for (int64_t place = 0; float& value : values) value = static_cast<float>(parameter.first_values(place++, random));
    weights.set(parameter.name, {parameter.shape, std::move(values)});
  }
  return weights;
}

int64_t Graph::parameter_count() const {
  int64_t count = 0;
  for (const ParameterSpec& parameter : parameters()) count += parameter.size();
  return count;
}

int64_t Graph::multiply_adds() const {
  int64_t count = 0;
  for (const Layer& layer : layers_) {
    for (const Node& node : layer.nodes()) {
      const int cols = layer.values()[node.inputs[0]].cols;
      count += node.operation.visit([&](const auto& kind) { return kind.multiply_adds(cols, bands_); });
    }
  }
  return count * bands_;
}

const Layer* Graph::first_to_look_ahead() const {
  for (const Layer& layer : layers_) {
    for (const Node& node : layer.nodes()) {
      if (node.operation.visit([](const auto& kind) { return kind.looks_ahead(); })) return &layer;
    }
  }
  return nullptr;
}

void Graph::require_causal() const {
  if (first_to_look_ahead() == nullptr) return;
  throw UsageError(
      "this model cannot run as a stream: its layers look ahead, so it needs what comes later in the recording. Give "
      "it a whole file, or use a causal model");
}

}  // namespace quell
