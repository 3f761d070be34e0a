#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/random.h"

namespace quell {

class Layer;

/// What an operation takes or gives while a layer is being defined: `cols` channels for each row of the batch.
struct Value {
  Layer* layer = nullptr;
  int id = 0;
  int cols = 0;
};

/// Gives the first value at one place of a parameter.
using Initialiser = std::function<double(int64_t index, Random& random)>;

inline Initialiser constant_values(double value) {
  return [value](int64_t, Random&) { return value; };
}
inline Initialiser uniform_values(double limit) {
  return [limit](int64_t, Random& random) { return random.uniform(-limit, limit); };
}
inline Initialiser normal_values(double deviation) {
  return [deviation](int64_t, Random& random) { return deviation * random.normal(); };
}

/// An array that training adjusts.
struct ParameterSpec {
  std::string name;
  std::vector<int64_t> shape;  ///< Of one or two dimensions.
  Initialiser first_values = constant_values(0);
  bool is_operand = false;  ///< Of a matrix product, which reads it in the activations' precision.
  bool is_hidden = false;   ///< An operand of any layer but the last, which Muon can update.

  int64_t size() const { return shape.size() == 1 ? shape[0] : shape[0] * shape[1]; }
};

}  // namespace quell
