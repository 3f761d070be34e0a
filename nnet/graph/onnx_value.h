#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "nnet/activation.h"
#include "nnet/weights.h"

// Formulas written with these values and functions become the nodes of an ONNX graph.

namespace quell::onnx {

using Integers = std::vector<int64_t>;
using Attributes = std::map<std::string, std::variant<int64_t, Integers>>;

class Builder;

/// A tensor of a graph, or a constant that joins the graph of the first tensor that it meets.
struct Value {
  /// A tensor's name, or a constant's contents.
  using Source = std::variant<std::string, Weights::Array, Integers>;

  Value(float number);
  Value(Weights::Array array);
  Value(Integers integers);
  Value(Builder& owner, std::string name);

  Builder* builder = nullptr;
  std::shared_ptr<const Source> source;
};

/// What a graph remembers from one call to the next: the input NAME and the output next_NAME, all zeros at first.
struct State {
  std::string name;
  Value value;  ///< At the start of the call.

  void set_next(const Value& next) const;
};

/// Takes the nodes of a graph that runs on one frame at a time.
class Builder {
 public:
  virtual ~Builder() = default;

  virtual Value input(const std::string& name, const Integers& shape) = 0;
  /// Declares an output, which `give` fills later. So outputs can have the order of their inputs.
  virtual void output(const std::string& name, const Integers& shape) = 0;
  virtual void give(const std::string& output, const Value& value) = 0;
  /// One of the model's arrays, under its own name. Each may be asked for once.
  virtual Value weight(const std::string& name) = 0;
  virtual Value add_node(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes) = 0;

  /// The states declared from now on are back at their start in any call in which `remembers` is 0 and not 1.
  void forget_unless(const Value& remembers) { remembers_ = remembers; }
  State state(const std::string& name, const Integers& shape);
  /// One that is never forgotten.
  State lasting_state(const std::string& name, const Integers& shape);

 private:
  std::optional<Value> remembers_;
};

/// What an operation makes its nodes from. Its inputs and its output have a row for each band.
struct Call {
  Builder& builder;
  std::string name;         ///< For its states.
  int bands = 1, cols = 0;  ///< Of its output.
  std::vector<Value> inputs, parameters;
};

/// Any operator with one output, by its name in ONNX. At least one input is a tensor.
Value op(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes = {});

inline Value operator+(const Value& a, const Value& b) { return op("Add", {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return op("Sub", {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return op("Mul", {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return op("Div", {a, b}); }
inline Value operator<(const Value& a, const Value& b) { return op("Less", {a, b}); }
inline Value operator>(const Value& a, const Value& b) { return op("Greater", {a, b}); }
inline Value operator==(const Value& a, const Value& b) { return op("Equal", {a, b}); }
inline Value operator&(const Value& a, const Value& b) { return op("And", {a, b}); }

inline Value where(const Value& condition, const Value& a, const Value& b) { return op("Where", {condition, a, b}); }
inline Value min(const Value& a, const Value& b) { return op("Min", {a, b}); }
inline Value max(const Value& a, const Value& b) { return op("Max", {a, b}); }
inline Value log(const Value& x) { return op("Log", {x}); }
inline Value sqrt(const Value& x) { return op("Sqrt", {x}); }
inline Value sigmoid(const Value& x) { return op("Sigmoid", {x}); }

inline Value activated(Activation activation, const Value& x) {
  return activation == Activation::linear ? x : op(activation == Activation::relu ? "Relu" : "Sigmoid", {x});
}
inline Value reshape(const Value& x, Integers shape) { return op("Reshape", {x, std::move(shape)}); }
inline Value concat(const std::vector<Value>& parts, int64_t axis) { return op("Concat", parts, {{"axis", axis}}); }
/// Keeps the axis, with a size of 1.
inline Value mean(const Value& x, int64_t axis) { return op("ReduceMean", {x}, {{"axes", Integers{axis}}}); }
inline Value slice(const Value& x, int64_t axis, int64_t first, int64_t count) {
  return op("Slice", {x, Integers{first}, Integers{first + count}, Integers{axis}});
}
inline Value column(const Value& x, int64_t index) { return slice(x, 1, index, 1); }
inline Value gather_rows(const Value& x, Integers rows) { return op("Gather", {x, std::move(rows)}); }

inline Value to_integers(const Value& x) {
  constexpr int64_t kInt64 = 7;  // Of TensorProto.DataType.
  return op("Cast", {x}, {{"to", kInt64}});
}

/// The power of each row of a spectrum, which holds a bin's real and imaginary part.
inline Value power_of(const Value& spectrum) { return op("ReduceSum", {spectrum * spectrum, Integers{1}}); }

}  // namespace quell::onnx
