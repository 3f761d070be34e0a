#pragma once

#include <memory>
#include <string>

#include "nnet/graph/onnx_value.h"

namespace onnx {
class ModelProto;
}

namespace quell::onnx {

/// Collects a graph's nodes as an ONNX file.
class ModelWriter final : public Builder {
 public:
  explicit ModelWriter(const Weights& weights);
  ~ModelWriter() override;

  Value input(const std::string& name, const Integers& shape) override;
  void output(const std::string& name, const Integers& shape) override;
  void give(const std::string& output, const Value& value) override;
  Value weight(const std::string& name) override;
  Value add_node(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes) override;

  void describe(const std::string& key, const std::string& text);
  /// The bytes of an ONNX file.
  std::string encode() const;

 private:
  std::string name_of(const Value& value);

  const Weights& weights_;
  std::unique_ptr<::onnx::ModelProto> model_;
};

}  // namespace quell::onnx
