#pragma once

#include "gpu/queue.h"
#include "trainer/training_backend.h"

// The primitives that are our own kernels, for any shape and any card. TrainingBackend says what each does.

namespace quell::gpu {

bool has_kernels_for_current_card();

// elementwise.cu
void convert(const Queue& queue, TensorView from, TensorView to);
void activate(const Queue& queue, TensorView x, TensorView bias, Activation activation, const Dropout& dropout);
/// x += bias + residual, where the latter is bf16.
void add_residual(const Queue& queue, TensorView x, TensorView bias, TensorView residual);
void activate_backward(const Queue& queue, TensorView error, const SavedOutput& output);
void update(const Queue& queue, const UpdateTarget& target, TensorView gradient, const UpdateRule& rule);
void advance(const Queue& queue, const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step);

// orthogonalise.cu
bool is_small(const OrthogonalStep& step);
/// Each must be small.
void orthogonalise(const Queue& queue, std::span<const OrthogonalStep> steps, float momentum);

// band_features.cu
void band_features(const Queue& queue, const BandFeatures& job);

// transforms.cu
/// Its transform fits the shared memory that every card has.
inline constexpr int kLongestFrame = 4096;
void analyse(const Queue& queue, const StftJob& job);
void synthesise(const Queue& queue, const StftJob& job);

// team_jobs.cu
void run(const Queue& queue, const TeamJob& job);

// dense_primitives.cu
void part_loss(const Queue& queue, const PartLoss& loss);
void sample_units(const Queue& queue, TensorView probabilities, const UnitSampler& sampler, TensorView states);
void add_scaled(const Queue& queue, TensorView from, float factor, TensorView to, float kept);

// long_sums.cu
/// The second stage of a sum: adds `parts` fp32 tensors with the rows and the stride of `sums`, which lie one after the
/// other in the queue's workspace.
void add_parts(const Queue& queue, int parts, TensorView sums);
/// How many such parts keep the card busy and fit the workspace, given that the work has `pieces` pieces.
int parts_for(const Queue& queue, int pieces, TensorView sums);
void clip_norm(const Queue& queue, TensorView gradients, float limit);

// gather.cu
void gather_windows(const Queue& queue, const WindowSource& source, const Dropout& dropout, TensorView batch);

// reductions.cu
void segment_means(const Queue& queue, const float* values, int cols, const Segment* segments, int64_t count,
                   float* means);
void squared_error(const Queue& queue, const SquaredError& loss);
void column_sums(const Queue& queue, TensorView x, TensorView sums);
void add_mean(const Queue& queue, const float* values, int64_t count, double* total);

}  // namespace quell::gpu
