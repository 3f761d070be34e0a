#include "nnet/weights.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace quell {

void Weights::set_matrix(const std::string& name, const Matrix& matrix) {
  set(name, {{matrix.rows(), matrix.cols()}, {matrix.values().begin(), matrix.values().end()}});
}

void Weights::set_vector(const std::string& name, std::span<const float> values) {
  set(name, {{std::ssize(values)}, {values.begin(), values.end()}});
}

const Weights::Array& Weights::get(const std::string& name, const std::vector<int64_t>& shape) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) throw Error("the tensor {} is missing", name);
  if (found->second.shape != shape) {
    throw Error("the tensor {} is {}, but the network needs {}", name, fmt::join(found->second.shape, " by "),
                fmt::join(shape, " by "));
  }
  return found->second;
}

Matrix Weights::matrix(const std::string& name, const std::vector<int64_t>& shape) const {
  const Array& array = get(name, shape);
  if (shape.empty() || shape.size() > 2) {
    throw Error("the tensor {} has {} dimensions, but a matrix has one or two", name, shape.size());
  }
  Matrix result(shape.size() == 1 ? 1 : shape.front(), static_cast<int>(shape.back()));
  std::ranges::copy(array.values, result.values().begin());
  return result;
}

}  // namespace quell
