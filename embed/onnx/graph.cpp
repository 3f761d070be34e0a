#include "embed/onnx/graph.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/version.h"

namespace quell::graph {
namespace {

// Those of ONNX 1.8, from 2020. They have all that we need, and older runtimes take them.
constexpr int kFormatVersion = 7;
constexpr int kOperatorSet = 13;

void declare(onnx::ValueInfoProto& info, const std::string& name, const Integers& shape) {
  info.set_name(name);
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  for (const int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

void fill(onnx::TensorProto& tensor, const Weights::Array& array) {
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  tensor.mutable_dims()->Add(array.shape.begin(), array.shape.end());
  tensor.set_raw_data(std::string(array.bytes()));
}

void fill(onnx::TensorProto& tensor, const Integers& integers) {
  tensor.set_data_type(onnx::TensorProto::INT64);
  tensor.add_dims(std::ssize(integers));
  tensor.mutable_int64_data()->Add(integers.begin(), integers.end());
}

void fill(onnx::AttributeProto& attribute, int64_t integer) {
  attribute.set_type(onnx::AttributeProto::INT);
  attribute.set_i(integer);
}

void fill(onnx::AttributeProto& attribute, const Integers& integers) {
  attribute.set_type(onnx::AttributeProto::INTS);
  attribute.mutable_ints()->Add(integers.begin(), integers.end());
}

}  // namespace

Value::Value(float number) : Value(Weights::Array{{}, {number}}) {}

Value::Value(Weights::Array array) : source(std::make_shared<Source>(std::move(array))) {}

Value::Value(Integers integers) : source(std::make_shared<Source>(std::move(integers))) {}

Value::Value(Builder& owner, std::string name) : builder(&owner), source(std::make_shared<Source>(std::move(name))) {}

void State::set_next(const Value& next) const { value.builder->give("next_" + name, next); }

Builder::Builder(const Weights& weights) : weights_(weights), model_(std::make_unique<onnx::ModelProto>()) {
  model_->set_ir_version(kFormatVersion);
  model_->add_opset_import()->set_version(kOperatorSet);
  model_->set_producer_name("quell");
  model_->set_producer_version(std::string(version()));
  model_->mutable_graph()->set_name("quell");
}

Builder::~Builder() = default;

Value Builder::input(const std::string& name, const Integers& shape) {
  declare(*model_->mutable_graph()->add_input(), name, shape);
  return {*this, name};
}

void Builder::output(const std::string& name, const Integers& shape) {
  declare(*model_->mutable_graph()->add_output(), name, shape);
}

void Builder::give(const std::string& output, const Value& value) {
  add_node("Identity", {value}, {});
  model_->mutable_graph()->mutable_node()->rbegin()->set_output(0, output);
}

State Builder::state(const std::string& name, const Integers& shape) {
  output("next_" + name, shape);
  return {name, input(name, shape)};
}

Value Builder::weight(const std::string& name) {
  onnx::TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(name);
  fill(tensor, weights_.arrays().at(name));
  return {*this, name};
}

Value Builder::add_node(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(type);
  for (const Value& input : inputs) node.add_input(name_of(input));
  for (const auto& [name, setting] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    std::visit([&](const auto& held) { fill(attribute, held); }, setting);
  }
  node.add_output(fmt::format("{}_{}", type, model_->graph().node_size()));
  return {*this, node.output(0)};
}

void Builder::describe(const std::string& key, const std::string& text) {
  onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(text);
}

std::string Builder::encode() const {
  if (model_->ByteSizeLong() > std::numeric_limits<int>::max()) throw Error("an ONNX file holds at most 2 GiB");
  return model_->SerializeAsString();
}

std::string Builder::name_of(const Value& value) {
  if (const auto* name = std::get_if<std::string>(value.source.get())) return *name;
  onnx::TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(fmt::format("constant_{}", model_->graph().initializer_size()));
  if (const auto* integers = std::get_if<Integers>(value.source.get())) {
    fill(tensor, *integers);
  } else {
    fill(tensor, std::get<Weights::Array>(*value.source));
  }
  return tensor.name();
}

Value op(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes) {
  const auto tensor = std::ranges::find_if(inputs, [](const Value& input) { return input.builder != nullptr; });
  if (tensor == inputs.end()) throw Error("{} has only constants for inputs", type);
  return tensor->builder->add_node(type, inputs, attributes);
}

Value to_integers(const Value& x) { return op("Cast", {x}, {{"to", onnx::TensorProto::INT64}}); }

}  // namespace quell::graph
