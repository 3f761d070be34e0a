#pragma once

#include "gpu/queue.h"
#include "nnet/band/halves.h"

// The halves of a band block as one kernel each way, which reads only the half's input and finds the rest again.
// The back ends say what each does.

namespace quell::gpu::hopper {

inline bool can_fuse_half(const Card& card, const TensorView& x) {
  return card.capability == 90 && x.precision == Precision::bf16 && x.cols == 64 && x.stride == 64;
}

/// The taps may reach back one tile of frames.
inline bool can_fuse_half(const Card& card, const TensorView& x, const TimeHalf& half) {
  return can_fuse_half(card, x) && half.reach() <= 64;
}

// time_half.cu
void time_half(const Queue& queue, TensorView x, const TimeHalf& half, ClipShape shape, TensorView y);
void time_half_backward(const Queue& queue, const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                        const TimeHalf& gradients);

// band_half.cu
void band_half(const Queue& queue, TensorView x, const BandHalf& half, TensorView y);
void band_half_backward(const Queue& queue, const HalfErrors& errors, const BandHalf& half, const BandHalf& gradients);

}  // namespace quell::gpu::hopper
