#pragma once

#include <string>
#include <vector>

#include "nnet/tensor.h"
#include "nnet/weights.h"

namespace quell {

/// An array that training adjusts: its fp32 master, the copy that products read, and room for its gradient.
class Parameter {
 public:
  /// Starts as the array of that name and shape in `initial`.
  Parameter(Backend& backend, const Weights& initial, std::string name, std::vector<int64_t> shape,
            Precision precision = Precision::fp32);

  const std::string& name() const { return name_; }
  /// Biases and gains get no weight decay.
  bool is_decayed() const { return shape_.size() > 1; }

  TensorView master() const { return master_; }
  /// Without data in fp32.
  TensorView rounded() const { return rounded_; }
  /// The values in the precision that was asked for.
  TensorView operand() const { return rounded().data != nullptr ? rounded() : master(); }
  TensorView gradient() const { return gradient_; }

  void store(Backend& backend, Weights& weights) const;

 private:
  std::string name_;
  std::vector<int64_t> shape_;
  Tensor master_, rounded_, gradient_;
};

}  // namespace quell
