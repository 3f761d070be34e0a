#include "nnet/graph/onnx_value.h"

#include <algorithm>

#include "base/error.h"

namespace quell::onnx {

Value::Value(float number) : Value(Weights::Array{{}, {number}}) {}
Value::Value(Weights::Array array) : source(std::make_shared<Source>(std::move(array))) {}
Value::Value(Integers integers) : source(std::make_shared<Source>(std::move(integers))) {}
Value::Value(Builder& owner, std::string name) : builder(&owner), source(std::make_shared<Source>(std::move(name))) {}

void State::set_next(const Value& next) const { value.builder->give("next_" + name, next); }

State Builder::lasting_state(const std::string& name, const Integers& shape) {
  output("next_" + name, shape);
  return {name, input(name, shape)};
}

State Builder::state(const std::string& name, const Integers& shape) {
  State state = lasting_state(name, shape);
  if (remembers_) state.value = state.value * *remembers_;
  return state;
}

Value op(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes) {
  const auto tensor = std::ranges::find_if(inputs, [](const Value& input) { return input.builder != nullptr; });
  if (tensor == inputs.end()) throw Error("{} has only constants for inputs", type);
  return tensor->builder->add_node(type, inputs, attributes);
}

}  // namespace quell::onnx
