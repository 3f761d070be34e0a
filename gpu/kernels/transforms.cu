// The short-time Fourier transform of a batch. A block takes a run of one clip's frames.
#include <algorithm>

#include "gpu/kernels/block_fft.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/launch.cuh"

namespace quell::gpu {

namespace {

constexpr int kAnalysedInRun = 2;
constexpr int kSynthesisedInRun = 8;  // And one more frame, for the last hop's overlap.

// `Fixed` is 0, or else the job's frame, which lets the compiler unroll the transform.

template <int Fixed>
__global__ void analysis_kernel(const __grid_constant__ StftJob job) {
  await_earlier_kernels();
  const int clip = blockIdx.y;
  if (job.skips(clip)) return;
  const int size = (Fixed != 0 ? Fixed : job.frame) / 2;
  const int first = blockIdx.x * kAnalysedInRun;
  for (int time = first; time < min(first + kAnalysedInRun, job.frames); ++time) {
    BlockFft fft(size, job.roots);
    fft.forward([&](int i) { return job.windowed(clip, time, i); });
    Bin* const bins = bins_of(job.spectra, clip * job.frames + time);
    for (int k = threadIdx.x; k <= size; k += blockDim.x) bins[k] = job.scaled(k, fft.bin(k));
    __syncthreads();
  }
}

template <int Fixed>
__global__ void synthesis_kernel(const __grid_constant__ StftJob job) {
  extern __shared__ Bin shared_bins[];
  await_earlier_kernels();
  const int clip = blockIdx.y;
  if (job.skips(clip)) return;
  const int hop = (Fixed != 0 ? Fixed : job.frame) / 2;
  // After the transform's memory. Each thread reads back only what it wrote.
  float* const earlier = reinterpret_cast<float*>(shared_bins + 2 * hop);
  const int first = blockIdx.x * kSynthesisedInRun;
  for (int time = first; time <= min(first + kSynthesisedInRun, job.frames); ++time) {
    const Bin* bins = bins_of(job.spectra, clip * job.frames + time);
    BlockFft fft(hop, job.roots);
    fft.inverse([&](int k) { return time < job.frames ? job.scaled(k, bins[k]) : Bin(); });
    for (int i = threadIdx.x; i < hop; i += blockDim.x) {
      if (time > first) job.put_sample(clip, (time - 1) * hop + i, earlier[i] + fft.sample(i) * job.window[i]);
      earlier[i] = fft.sample(hop + i) * job.window[hop + i];
    }
    __syncthreads();
  }
}

struct Kernels {
  void (*analysis)(StftJob);
  void (*synthesis)(StftJob);
};

/// The frames of 8 and 32 ms at 16 and 48 kHz, and the blocks of rooms there.
template <int... Usual>
Kernels kernels_for(int frame) {
  Kernels kernels{analysis_kernel<0>, synthesis_kernel<0>};
  ((kernels = frame == Usual ? Kernels{analysis_kernel<Usual>, synthesis_kernel<Usual>} : kernels), ...);
  return kernels;
}

void transform(const Queue& queue, const StftJob& job, void (*Kernels::*direction)(StftJob), int frames_in_run) {
  const dim3 blocks(divide_up(job.frames, frames_in_run), job.samples.rows);
  const dim3 threads(std::clamp(round_up(job.frame / 8, kWarp), kWarp, 512));
  launch(queue, kernels_for<128, 384, 512, 1024, 1536, 4096>(job.frame).*direction,
         {blocks, threads, BlockFft::shared_bytes(job.frame / 2) + job.frame / 2 * sizeof(float)}, job);
}

}  // namespace

void analyse(const Queue& queue, const StftJob& job) { transform(queue, job, &Kernels::analysis, kAnalysedInRun); }

void synthesise(const Queue& queue, const StftJob& job) {
  transform(queue, job, &Kernels::synthesis, kSynthesisedInRun);
}

}  // namespace quell::gpu
