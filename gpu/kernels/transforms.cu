// The short-time Fourier transform of a batch. Pairs of samples are transformed as complex values. A row of a block's
// threads takes a frame, or for synthesis a run of frames.
#include <algorithm>

#include "gpu/kernels/block_fft.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/launch.cuh"

namespace quell::gpu {

namespace {

constexpr int kLeastThreads = 96;

__device__ int task() { return blockIdx.x * blockDim.y + threadIdx.y; }

__device__ Bin* memory_for(int size) {
  extern __shared__ Bin shared_bins[];
  return shared_bins + 2 * size * threadIdx.y;
}

/// Takes the spectra of the even and the odd samples to that of all, or back.
__device__ Bin unfolded(Bin own, Bin mirrored, Bin root) { return own + mirrored + turned((own - mirrored) * root); }

template <class Fft>
__global__ void analysis_kernel(const __grid_constant__ StftJob job) {
  await_earlier_kernels();
  const int clip = blockIdx.y;
  if (job.skips(clip)) return;
  const int size = Fft::size(job.frame / 2);
  const int time = task();
  const Bin* folded = Fft::run(size, job.roots, memory_for(size), [&](int i) {
    return Bin{job.windowed(clip, time, 2 * i), job.windowed(clip, time, 2 * i + 1)};
  });
  if (time >= job.frames) return;
  Bin* const bins = bins_of(job.spectra, clip * job.frames + time);
#pragma unroll
  for (int own = 0; own <= Fft::kOwnPoints / 2; ++own) {
    const int k = threadIdx.x + own * Fft::threads(size);
    if (2 * k > size) break;
    const Bin low = folded[k];
    const Bin high = folded[k == 0 ? 0 : size - k].conjugate();
    const Bin root = job.roots[k];
    bins[k] = job.scaled(k, unfolded(low, high, root) * 0.5F);
    bins[size - k] = job.scaled(size - k, unfolded(high, low, root).conjugate() * 0.5F);
  }
}

// The compiler would otherwise keep every address of the loop, and so crowd out other blocks.
template <class Fft>
__global__ void __maxnreg__(Fft::kOwnPoints > 8 ? 128 : 80)
    synthesis_kernel(const __grid_constant__ StftJob job, int hops_in_run) {
  await_earlier_kernels();
  const int clip = blockIdx.y;
  if (job.skips(clip)) return;
  const int hop = Fft::size(job.frame / 2);
  float earlier[Fft::kOwnPoints] = {};
  for (int turn = 0; turn <= hops_in_run; ++turn) {
    const int time = task() * hops_in_run + turn;
    const Bin* bins = bins_of(job.spectra, clip * job.frames + min(time, job.frames - 1));
    // The forward transform of the conjugate is the conjugate of the inverse.
    const Bin* pairs = Fft::run(hop, job.roots, memory_for(hop), [&](int k) {
      return unfolded(job.scaled(k, bins[k]).conjugate(), job.scaled(hop - k, bins[hop - k]), job.roots[k]);
    });
    const auto windowed = [&](int i) {
      const float sample = reinterpret_cast<const float*>(pairs)[i] * job.window[i];
      return time >= job.frames ? 0 : i % 2 == 0 ? sample : -sample;
    };
    float done[Fft::kOwnPoints];
#pragma unroll
    for (int own = 0; own < Fft::kOwnPoints; ++own) {
      const int i = min(threadIdx.x + own * Fft::threads(hop), hop - 1);
      done[own] = earlier[own] + windowed(i) + (job.adds && turn > 0 ? job.sample(clip, (time - 1) * hop + i) : 0);
      earlier[own] = windowed(hop + i);
    }
#pragma unroll
    for (int own = 0; own < Fft::kOwnPoints; ++own) {
      const int i = threadIdx.x + own * Fft::threads(hop);
      const int sample = (time - 1) * hop + i;
      if (turn > 0 && i < hop && sample < job.samples.cols) job.samples.floats(clip)[sample] = done[own];
    }
    __syncthreads();
  }
}

enum class Way { analysis, synthesis };

template <class Fft>
bool try_transform(const Queue& queue, const StftJob& job, Way way) {
  const int size = job.frame / 2;
  if (Fft::size(size) != size) return false;
  const dim3 threads(Fft::threads(size), divide_up(kLeastThreads, Fft::threads(size)));
  const auto shape_for = [&](int frames_in_task) {
    return LaunchShape{dim3(divide_up<int>(job.frames, frames_in_task * threads.y), job.samples.rows), threads,
                       2 * size * threads.y * sizeof(Bin)};
  };
  if (way == Way::analysis) {
    launch(queue, analysis_kernel<Fft>, shape_for(1), job);
    return true;
  }
  // A run takes one more frame, for the last one's overlap. It is made a little longer if that spares a wave of blocks.
  constexpr int kUsualHops = 8;
  const int resident = resident_count(queue, synthesis_kernel<Fft>, shape_for(1));
  const auto cost = [&](int hops) {
    return (hops + 1) * divide_up<int>(shape_for(hops).blocks.x * job.samples.rows, resident);
  };
  const int hops = std::ranges::min({kUsualHops, kUsualHops + 1, kUsualHops + 2}, {}, cost);
  launch(queue, synthesis_kernel<Fft>, shape_for(hops), job, hops);
  return true;
}

template <class... Ffts>
void transform_by_first(const Queue& queue, const StftJob& job, Way way) {
  static_cast<void>((try_transform<Ffts>(queue, job, way) || ...));
}

/// The usual sizes are the frames of 8 and 32 ms at 8, 16 and 48 kHz, and the blocks of rooms there.
void transform(const Queue& queue, const StftJob& job, Way way) {
  transform_by_first<FixedFft<8, 8>, FixedFft<8, 16>, FixedFft<16, 12>, FixedFft<16, 16>, FixedFft<8, 8, 8>,
                     FixedFft<8, 8, 12>, FixedFft<8, 16, 16>, AnyFft>(queue, job, way);
}

}  // namespace

void analyse(const Queue& queue, const StftJob& job) { transform(queue, job, Way::analysis); }
void synthesise(const Queue& queue, const StftJob& job) { transform(queue, job, Way::synthesis); }

}  // namespace quell::gpu
