#pragma once

#include "nnet/tensor_view.h"

// Matrix products for a few rows at a time, compiled for each instruction set. A value's sum does not depend on the
// rows that go with it, so any cut of the work gives the same bits.

namespace quell::cpu {

/// output = input * weights' + bias + residual
struct Product {
  TensorView input;
  TensorView weights;  ///< Packed.
  TensorView bias;
  TensorView output;
  TensorView residual;     ///< Without data for none.
  bool is_sparse = false;  ///< The input follows a ReLU.
};

/// In the form that the weights are packed in.
void multiply(const Product& product);
/// Quantises each row of the input by its own largest value.
void multiply_int8(const Product& product);

/// values *= 1 + mix * gates
void gate_by_mix(const TensorView& mix, const TensorView& gates, const TensorView& values);

}  // namespace quell::cpu
