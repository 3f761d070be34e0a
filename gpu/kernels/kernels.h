#pragma once

#include "gpu/queue.h"
#include "nnet/train/training_backend.h"

// The primitives that are our own kernels, for any shape and any card. TrainingBackend says what each does.

namespace quell::gpu {

bool has_kernels_for_current_card();

// elementwise.cu
void convert(const Queue& queue, TensorView from, TensorView to);
void activate(const Queue& queue, TensorView x, TensorView bias, Activation activation, const Dropout& dropout);
void activate_backward(const Queue& queue, TensorView error, const SavedOutput& output);
void update(const Queue& queue, const UpdateTarget& target, TensorView gradient, const UpdateRule& rule);
void advance(const Queue& queue, const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step);

// orthogonalise.cu
bool fits_one_block(const OrthogonalStep& step);
/// Each must fit one block.
void orthogonalise(const Queue& queue, std::span<const OrthogonalStep> steps, float momentum);

// gather.cu
void gather_windows(const Queue& queue, const WindowSource& source, const Dropout& dropout, TensorView batch);

// reductions.cu
void segment_means(const Queue& queue, const float* values, int cols, const Segment* segments, int64_t count,
                   float* means);
void squared_error(const Queue& queue, const SquaredError& loss);
void column_sums(const Queue& queue, TensorView x, TensorView sums);
void add_mean(const Queue& queue, const float* values, int64_t count, double* total);

}  // namespace quell::gpu
