#include "enhance/onnx/model_writer.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/version.h"

namespace quell::onnx {
namespace {

// Those of ONNX 1.8, from 2020. They have all that we need, and older runtimes take them.
constexpr int kFormatVersion = 7;
constexpr int kOperatorSet = 13;

void declare(::onnx::ValueInfoProto& info, const std::string& name, const Integers& shape) {
  info.set_name(name);
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(::onnx::TensorProto::FLOAT);
  for (const int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

void fill(::onnx::TensorProto& tensor, const Weights::Array& array) {
  tensor.set_data_type(::onnx::TensorProto::FLOAT);
  tensor.mutable_dims()->Add(array.shape.begin(), array.shape.end());
  tensor.set_raw_data(std::string(array.bytes()));
}

void fill(::onnx::TensorProto& tensor, const Integers& integers) {
  tensor.set_data_type(::onnx::TensorProto::INT64);
  tensor.add_dims(std::ssize(integers));
  tensor.mutable_int64_data()->Add(integers.begin(), integers.end());
}

void fill(::onnx::AttributeProto& attribute, int64_t integer) {
  attribute.set_type(::onnx::AttributeProto::INT);
  attribute.set_i(integer);
}

void fill(::onnx::AttributeProto& attribute, const Integers& integers) {
  attribute.set_type(::onnx::AttributeProto::INTS);
  attribute.mutable_ints()->Add(integers.begin(), integers.end());
}

}  // namespace

ModelWriter::ModelWriter(const Weights& weights) : weights_(weights), model_(std::make_unique<::onnx::ModelProto>()) {
  model_->set_ir_version(kFormatVersion);
  model_->add_opset_import()->set_version(kOperatorSet);
  model_->set_producer_name("quell");
  model_->set_producer_version(std::string(version()));
  model_->mutable_graph()->set_name("quell");
}

ModelWriter::~ModelWriter() = default;

Value ModelWriter::input(const std::string& name, const Integers& shape) {
  declare(*model_->mutable_graph()->add_input(), name, shape);
  return {*this, name};
}

void ModelWriter::output(const std::string& name, const Integers& shape) {
  declare(*model_->mutable_graph()->add_output(), name, shape);
}

void ModelWriter::give(const std::string& output, const Value& value) {
  add_node("Identity", {value}, {});
  model_->mutable_graph()->mutable_node()->rbegin()->set_output(0, output);
}

Value ModelWriter::weight(const std::string& name) {
  ::onnx::TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(name);
  fill(tensor, weights_.arrays().at(name));
  return {*this, name};
}

Value ModelWriter::add_node(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes) {
  ::onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(type);
  for (const Value& input : inputs) node.add_input(name_of(input));
  for (const auto& [name, setting] : attributes) {
    ::onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    std::visit([&](const auto& held) { fill(attribute, held); }, setting);
  }
  node.add_output(fmt::format("{}_{}", type, model_->graph().node_size()));
  return {*this, node.output(0)};
}

void ModelWriter::describe(const std::string& key, const std::string& text) {
  ::onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(text);
}

std::string ModelWriter::encode() const {
  if (model_->ByteSizeLong() > std::numeric_limits<int>::max()) throw Error("an ONNX file holds at most 2 GiB");
  return model_->SerializeAsString();
}

std::string ModelWriter::name_of(const Value& value) {
  if (const auto* name = std::get_if<std::string>(value.source.get())) return *name;
  ::onnx::TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(fmt::format("constant_{}", model_->graph().initializer_size()));
  if (const auto* integers = std::get_if<Integers>(value.source.get())) {
    fill(tensor, *integers);
  } else {
    fill(tensor, std::get<Weights::Array>(*value.source));
  }
  return tensor.name();
}

}  // namespace quell::onnx
