#pragma once

#include <optional>

#include "gpu/queue.h"
#include "trainer/training_backend.h"

// A dense layer's three products on Hopper's tensor cores, each with what follows it in the same kernel.
// TrainingBackend says what each does. They decline other cards, fp32, and the shapes at which cuBLAS is faster.

namespace quell::gpu::hopper {

bool try_dense(const Queue& queue, TensorView input, const DenseLayer& layer, const Dropout& dropout,
               TensorView output);
/// output = input * weights' + bias + residual, all three in bf16.
bool try_residual(const Queue& queue, TensorView input, const DenseLayer& layer, TensorView residual,
                  TensorView output);
std::optional<TensorView> try_dense_backward(const Queue& queue, TensorView error, TensorView weights,
                                             const SavedOutput& below, TensorView error_below, TensorView strip_sums);
bool try_update_by_product(const Queue& queue, const UpdateTarget& target, TensorView error, TensorView input,
                           const UpdateRule& rule);

}  // namespace quell::gpu::hopper
