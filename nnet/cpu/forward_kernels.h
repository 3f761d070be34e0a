#pragma once

#include "nnet/activation.h"
#include "nnet/tensor_view.h"

// Vector loops of the forward pass, compiled for each instruction set.

namespace quell::cpu {

/// A rectangle of a tensor: the work of one task.
struct Tile {
  int row, rows, col, cols;
};

/// One tile of a * b'. A value's sum does not depend on the tile or on the number of rows, so a stream gives the same
/// bits in blocks of any size.
void multiply_nt_tile(const TensorView& a, const TensorView& b, const TensorView& c, Tile tile);

/// x = activation(x + bias), on one padded row.
void activate_row(float* x, const float* bias, int cols, Activation activation);

}  // namespace quell::cpu
