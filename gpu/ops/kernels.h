#pragma once

#include "gpu/queue.h"
#include "nnet/ops/operations.h"

// The kernels of each operation, for any shape and any card. nnet/ops/ says what each does.

namespace quell::gpu {

void forward(const Queue& queue, const Add& add, const OpCall& call);

#define QUELL_KERNELS_OF(Kind)                                            \
  void forward(const Queue& queue, const Kind& kind, const OpCall& call); \
  void backward(const Queue& queue, const Kind& kind, const OpCall& call, const OpGradients& gradients)

QUELL_KERNELS_OF(Activate);
QUELL_KERNELS_OF(BandBias);
QUELL_KERNELS_OF(Convolution);
QUELL_KERNELS_OF(Drop);
QUELL_KERNELS_OF(MixBands);
QUELL_KERNELS_OF(Multiply);
QUELL_KERNELS_OF(RmsNorm);
QUELL_KERNELS_OF(Scan);
QUELL_KERNELS_OF(Silu);

#undef QUELL_KERNELS_OF

}  // namespace quell::gpu
