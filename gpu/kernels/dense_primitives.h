#pragma once

#include "gpu/queue.h"
#include "nnet/train/training_backend.h"

// The primitives for a dense network's extra outputs and for its pre-training. TrainingBackend says what each does.

namespace quell::gpu {

void part_loss(const Queue& queue, const PartLoss& loss);
void sample_units(const Queue& queue, TensorView probabilities, const UnitSampler& sampler, TensorView states);
void add_scaled(const Queue& queue, TensorView from, float factor, TensorView to, float kept);

}  // namespace quell::gpu
