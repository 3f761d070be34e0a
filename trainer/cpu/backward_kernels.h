#pragma once

#include "trainer/training_backend.h"

// The shared formulas as loops over part of a row, which the compiler vectorises for each instruction set.

namespace quell::cpu {

void activate_backward_row(float* error, const float* output, int cols, Activation activation, Dropout dropout);

/// Updates `cols` values from `row`, `col` on.
void update_row(const UpdateTarget& target, int row, int col, int cols, const float* gradient, UpdateRule rule);

}  // namespace quell::cpu
