#pragma once

#include <string>
#include <vector>

#include "nnet/graph/value.h"
#include "nnet/tensor.h"
#include "nnet/weights.h"

namespace quell {

/// An array that training adjusts: its fp32 master, the copy that products read, and room for its gradient.
class Parameter {
 public:
  const std::string& name() const { return spec_.name; }
  /// Biases and gains get no weight decay.
  bool is_decayed() const { return spec_.shape.size() > 1; }
  bool is_hidden() const { return spec_.is_hidden; }

  TensorView master() const { return master_; }
  /// Without data in fp32.
  TensorView rounded() const { return rounded_; }
  /// The values in the precision that was asked for.
  TensorView operand() const { return rounded().data != nullptr ? rounded() : master(); }
  TensorView gradient() const { return gradient_; }
  /// Its part of any tensor that has the shape of `ParameterSet::masters`.
  TensorView within(TensorView flat) const;

  void store(Backend& backend, Weights& weights) const;

 private:
  friend class ParameterSet;

  ParameterSpec spec_;
  int first_flat_row_ = 0;
  TensorView master_, rounded_, gradient_;
};

/// All of a network's parameters. Their masters lie in one flat tensor, as do their copies and their gradients, so that
/// one operation can clip, update, exchange or save them all.
class ParameterSet {
 public:
  /// Each starts as the array of its name and shape in `initial`. Products read their operands in `precision`.
  ParameterSet(Backend& backend, const Weights& initial, const std::vector<ParameterSpec>& specs,
               Precision precision = Precision::fp32);

  // In the order of the specs.
  auto begin() const { return parameters_.begin(); }
  auto end() const { return parameters_.end(); }
  const Parameter& operator[](size_t index) const { return parameters_[index]; }
  std::vector<TensorView> operands() const;

  TensorView masters() const { return masters_; }
  /// Without data if all parameters are fp32.
  TensorView rounded() const { return rounded_; }
  TensorView gradients() const { return gradients_; }
  /// The parameters with weight decay fill this many rows at the start of the flat tensors.
  int decayed_rows() const { return decayed_rows_; }
  /// Among those, the hidden ones come first.
  int hidden_rows() const { return hidden_rows_; }

 private:
  std::vector<Parameter> parameters_;
  Tensor masters_, rounded_, gradients_;
  int hidden_rows_ = 0, decayed_rows_ = 0;
};

}  // namespace quell
