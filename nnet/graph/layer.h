#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "nnet/ops/operations.h"

namespace quell {

/// One operation of a layer. It names values and parameters by their places in the layer.
struct Node {
  Operation operation;
  std::vector<int> inputs;
  int output = 0;
  int first_parameter = 0, parameter_count = 0;

  int state_frames() const {
    return operation.visit([](const auto& kind) { return kind.state_frames(); });
  }
};

/// A value of a layer. A part is some columns of another value, and has no memory of its own.
struct ValueSpec {
  int cols = 0;
  int whole = -1;  ///< Negative unless it is a part.
  int first_col = 0;
  int uses = 0;

  bool is_part() const { return whole >= 0; }
};

/// Operations that take one value to another, in the order in which they run. Value 0 is the input, and the last
/// operation gives the output.
class Layer {
 public:
  /// Where it stands in its network.
  struct Place {
    std::string kind, name;
    int input_cols = 0, bands = 1;
    uint32_t random_streams = 0;  ///< Those that earlier layers have taken.
  };

  /// Throws a UsageError that names the layer if `define` asks for something impossible.
  Layer(Place place, FunctionRef<Value(Value)> define);

  /// As `block` names it.
  const std::string& kind() const { return place_.kind; }
  /// The start of its parameters' names.
  const std::string& name() const { return place_.name; }
  int bands() const { return place_.bands; }
  uint32_t random_streams() const { return place_.random_streams; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<ValueSpec>& values() const { return values_; }
  const std::vector<ParameterSpec>& parameters() const { return parameters_; }
  int output() const { return nodes_.back().output; }
  /// Whether a value is neither the input, nor the output, nor a part, nor merged away.
  bool is_inner(int value) const;
  bool has_dropout() const { return has_dropout_; }

  /// The first operation of a kind, which it must have.
  template <class Kind>
  const Kind& find() const {
    for (const Node& node : nodes_) {
      if (const Kind* found = node.operation.as<Kind>()) return *found;
    }
    refuse("it lacks an operation that its fused kernel expects");
  }

  // These are for operations, while the layer is being defined.

  /// All inputs have as many columns, and so has the output unless `cols` is given.
  Value add(const Operation& operation, const std::vector<Value>& inputs, const std::string& name = {},
            std::vector<ParameterSpec> parameters = {}, int cols = -1);
  Value part_of(Value whole, int index, int count);
  uint32_t next_random_stream();
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  Value new_value(const ValueSpec& spec);
  void require_all_used() const;
  void merge_epilogues();
  void merge_gates();
  void merge_residuals();

  Place place_;
  std::vector<Node> nodes_;
  std::vector<ValueSpec> values_;
  std::vector<ParameterSpec> parameters_;
  bool has_dropout_ = false;
};

/// Cuts a value's columns into equal parts, each a multiple of 8 wide. This copies nothing.
template <size_t Count>
std::array<Value, Count> split(Value whole) {
  std::array<Value, Count> parts;
  for (int index = 0; Value& part : parts) part = whole.layer->part_of(whole, index++, Count);
  return parts;
}

}  // namespace quell
