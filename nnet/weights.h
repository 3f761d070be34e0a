#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/matrix.h"

namespace quell {

/// The named arrays of a model, in host memory.
class Weights {
 public:
  struct Array {
    std::vector<int64_t> shape;
    std::vector<float> values;

    std::string_view bytes() const {
      return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
    }
    bool operator==(const Array&) const = default;
  };

  void set(const std::string& name, Array array) { arrays_[name] = std::move(array); }
  void set_matrix(const std::string& name, const Matrix& matrix);
  void set_vector(const std::string& name, std::span<const float> values);

  /// These throw an Error that names the array if it is missing or has another shape.
  const Array& get(const std::string& name, const std::vector<int64_t>& shape) const;
  /// An array of one or two dimensions; a vector becomes one row.
  Matrix matrix(const std::string& name, const std::vector<int64_t>& shape) const;

  const std::map<std::string, Array>& arrays() const { return arrays_; }
  bool operator==(const Weights&) const = default;

 private:
  std::map<std::string, Array> arrays_;
};

}  // namespace quell
