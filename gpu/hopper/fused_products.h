#pragma once

#include "gpu/queue.h"
#include "nnet/train/training_backend.h"

// A dense layer's three products on Hopper's tensor cores, each with what follows it in the same kernel.
// They take any shape. TrainingBackend says what each does.

namespace quell::gpu::hopper {

inline bool can_fuse(const Card& card, const TensorView& operand) {
  return card.capability == 90 && operand.precision == Precision::bf16;
}

void dense(const Queue& queue, TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output);
void dense_backward(const Queue& queue, TensorView error, TensorView weights, const SavedOutput& below,
                    TensorView error_below);
void update_by_product(const Queue& queue, const UpdateTarget& target, TensorView error, TensorView input,
                       const UpdateRule& rule);

}  // namespace quell::gpu::hopper
