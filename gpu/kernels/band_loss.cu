// The band network's loss. A warp takes a frame.

#include "gpu/kernels/band.h"
#include "gpu/kernels/block_sum.cuh"
#include "nnet/train/band/loss_passes.h"

namespace quell::gpu {
namespace {

constexpr int kWarps = 4;

struct WarpTeam {
  template <class Function>
  __device__ void for_each(int count, const Function& function) const {
#pragma unroll 4
    for (int index = threadIdx.x; index < count; index += kWarp) function(index);
    __syncwarp();
  }

  template <class Function>
  __device__ float sum(int count, const Function& function) const {
    float own = 0;
    for_each(count, [&](int index) { own += function(index); });
    return total(own);
  }

  __device__ float total(float own) const { return warp_sum(own); }
};

template <bool Differentiates>
__global__ void loss_kernel(const __grid_constant__ SpectrumLoss loss) {
  __shared__ FrameScratch scratch[kWarps];
  await_earlier_kernels();
  const int frame = blockIdx.x * kWarps + threadIdx.y;
  if (frame >= loss.shape.all_frames()) return;
  const LossPasses<WarpTeam> passes(loss, frame, scratch[threadIdx.y]);
  if constexpr (Differentiates) {
    passes.differentiate();
  } else {
    passes.measure();
  }
}

}  // namespace

void spectrum_loss(const Queue& queue, const SpectrumLoss& loss) {
  const LaunchShape shape{dim3(divide_up(loss.shape.all_frames(), kWarps)), dim3(kWarp, kWarps)};
  launch(queue, loss_kernel<false>, shape, loss);
  launch(queue, loss_kernel<true>, shape, loss);
}

}  // namespace quell::gpu
