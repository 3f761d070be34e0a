#pragma once

#include "nnet/tensor_view.h"

namespace quell::cpu {

/// Neighbouring rows of whichever tensor: the work of one task.
struct Rows {
  int first = 0, count = 0;

  int end() const { return first + count; }
  /// As an Eigen array, which needs eigen_views.h.
  auto of(const TensorView& tensor) const;
};

}  // namespace quell::cpu
