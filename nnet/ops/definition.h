#pragma once

#include "base/error.h"
#include "nnet/cpu/cpu_backend.h"
#include "nnet/cpu/eigen_views.h"
#include "nnet/graph/layer.h"
#include "nnet/graph/onnx_value.h"

// What the source file of an operation needs.

namespace quell {

using cpu::Rows;

/// Writes the gradient by some rows of an input.
template <class Expression>
void give(const InputGradient& gradient, Rows rows, const Expression& values) {
  if (gradient.plus.data == nullptr) {
    rows.of(gradient.to) = values;
  } else {
    rows.of(gradient.to) = rows.of(gradient.plus) + values;
  }
}

template <class Expression>
auto sigmoid_of(const Expression& values) {
  return 1 / (1 + (-values).exp());
}

}  // namespace quell
