#include "nnet/graph/layer.h"

#include <algorithm>

#include "base/error.h"

namespace quell {

Layer::Layer(Place place, FunctionRef<Value(Value)> define) : place_(std::move(place)) {
  const Value result = define(new_value({place_.input_cols}));
  if (nodes_.empty() || result.id != output()) refuse("it must give the result of its last operation");
  ++values_[output()].uses;
  require_all_used();
  merge_epilogues();
  merge_gates();
  merge_residuals();
}

bool Layer::is_inner(int value) const {
  return value != output() && std::ranges::find(nodes_, value, &Node::output) != nodes_.end();
}

Value Layer::add(const Operation& operation, const std::vector<Value>& inputs, const std::string& name,
                 std::vector<ParameterSpec> parameters, int cols) {
  Node node{operation, {}, 0, static_cast<int>(parameters_.size()), static_cast<int>(parameters.size())};
  for (const Value& input : inputs) {
    if (input.cols != inputs[0].cols) refuse(fmt::format("it joins {} channels with {}", inputs[0].cols, input.cols));
    ++values_[input.id].uses;
    node.inputs.push_back(input.id);
  }
  for (ParameterSpec& parameter : parameters) {
    parameter.name = fmt::format("{}.{}{}{}", place_.name, name, name.empty() ? "" : ".", parameter.name);
    if (std::ranges::count(parameters_, parameter.name, &ParameterSpec::name) > 0) {
      refuse(fmt::format("it has two parameters named {}", parameter.name));
    }
    parameters_.push_back(std::move(parameter));
  }
  if (cols == 0) refuse(fmt::format("{} has no outputs", name));
  const Value result = new_value({cols < 0 ? inputs[0].cols : cols});
  node.output = result.id;
  nodes_.push_back(std::move(node));
  return result;
}

Value Layer::part_of(Value whole, int index, int count) {
  if (whole.id == 0 || values_[whole.id].is_part()) refuse("only the result of an operation can be split");
  if (whole.cols % (8 * count) != 0) {
    refuse(fmt::format("{} channels cannot be split into {} multiples of 8", whole.cols, count));
  }
  return new_value({whole.cols / count, whole.id, whole.cols / count * index});
}

uint32_t Layer::next_random_stream() {
  has_dropout_ = true;
  return ++place_.random_streams;
}

void Layer::refuse(std::string_view reason) const {
  throw UsageError("the layer {} ({}) is impossible: {}", place_.name, place_.kind, reason);
}

Value Layer::new_value(const ValueSpec& spec) {
  values_.push_back(spec);
  return {this, static_cast<int>(values_.size()) - 1, spec.cols};
}

// So that every column of every value gets a gradient, and by one route.
void Layer::require_all_used() const {
  for (int value = 0; value < std::ssize(values_); ++value) {
    int in_parts = 0;
    for (const ValueSpec& part : values_) in_parts += part.whole == value ? part.cols : 0;
    if (in_parts == 0 && values_[value].uses == 0) refuse("it computes a value that it never uses");
    if (in_parts > 0 && (in_parts != values_[value].cols || values_[value].uses > 0)) {
      refuse("a value that is split can be used only through its parts");
    }
  }
}

// A product applies an activation and then dropout while its sums are still in registers.
void Layer::merge_epilogues() {
  for (size_t index = 1; index < nodes_.size();) {
    Node& before = nodes_[index - 1];
    const Node& node = nodes_[index];
    auto* const product = std::get_if<Linear>(&before.operation);
    const bool is_open = product != nullptr && !product->dropout.is_on() && node.inputs[0] == before.output &&
                         values_[before.output].uses == 1;
    if (is_open && node.operation.as<Activate>() != nullptr && !product->has_epilogue()) {
      product->activation = node.operation.as<Activate>()->activation;
    } else if (is_open && node.operation.as<Drop>() != nullptr) {
      product->dropout = node.operation.as<Drop>()->dropout;
    } else {
      ++index;
      continue;
    }
    before.output = node.output;
    nodes_.erase(nodes_.begin() + static_cast<ptrdiff_t>(index));
  }
}

// A gate then passes through memory three times rather than five.
void Layer::merge_gates() {
  for (size_t index = 1; index < nodes_.size(); ++index) {
    const Node& before = nodes_[index - 1];
    Node& node = nodes_[index];
    if (before.operation.as<Silu>() == nullptr || node.operation.as<Multiply>() == nullptr ||
        values_[before.output].uses > 1 || std::ranges::count(node.inputs, before.output) == 0) {
      continue;
    }
    node.operation = Multiply{.is_gate = true};
    node.inputs = {node.inputs[node.inputs[0] == before.output ? 1 : 0], before.inputs[0]};
    nodes_.erase(nodes_.begin() + static_cast<ptrdiff_t>(--index));
  }
}

// The product's result then never goes to memory on its own.
void Layer::merge_residuals() {
  for (size_t index = 1; index < nodes_.size(); ++index) {
    Node& before = nodes_[index - 1];
    const Node& node = nodes_[index];
    auto* const product = std::get_if<Linear>(&before.operation);
    if (product == nullptr || product->has_epilogue() || product->has_residual || node.operation.as<Add>() == nullptr ||
        values_[before.output].uses > 1 || std::ranges::count(node.inputs, before.output) == 0) {
      continue;
    }
    product->has_residual = true;
    before.inputs.push_back(node.inputs[node.inputs[0] == before.output ? 1 : 0]);
    before.output = node.output;
    nodes_.erase(nodes_.begin() + static_cast<ptrdiff_t>(index--));
  }
}

}  // namespace quell
