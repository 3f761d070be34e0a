// From a band network's output to the misses that its loss judges, and back.

#include "gpu/kernels/band.h"
#include "gpu/kernels/block_fft.cuh"
#include "gpu/kernels/launch.cuh"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kHop = Resynthesis::kHop;
constexpr int kTransformThreads = kHop / 4;
/// A block also has to synthesise the frame on either side of its run.
constexpr int kFramesInRun = 6;

__global__ void misses_kernel(Masking job, TensorView misses) {
  await_earlier_kernels();
  const int64_t index = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const auto frame = static_cast<int>(index / kBandBins);
  const auto bin = static_cast<int>(index % kBandBins);
  if (frame < misses.rows) bins_of(misses, frame)[bin] = job.miss(frame, bin);
}

/// A block takes a frame, and a thread a mask.
__global__ void misses_backward_kernel(Masking job, TensorView slopes, TensorView error) {
  await_earlier_kernels();
  const MaskPlace place{static_cast<int>(blockIdx.x * kBands + threadIdx.y), static_cast<int>(2 * threadIdx.x)};
  const Masking::Slopes found = job.slopes_at(place, slopes);
  store<2>(error, place.row, place.col, {found.by_gain, found.by_turn});
}

/// A block takes a run of one clip's frames. Each frame that it synthesises completes the one before.
__global__ void resynthesis_kernel(Resynthesis job) {
  __shared__ float2 spectrum[kBandBins];
  __shared__ float hops[3][kHop];  // A ring: the complete frame's two hops, and the start of the next.
  await_earlier_kernels();
  const int clip_start = blockIdx.y * job.shape.frames;
  const int first = blockIdx.x * kFramesInRun;
  const int end = min(first + kFramesInRun, job.shape.frames);
  for (int i = threadIdx.x; i < kHop; i += kTransformThreads) hops[(first + 2) % 3][i] = 0;

  BlockFft fft(kHop, job.roots);
  for (int time = first - 1; time <= end; ++time) {
    const bool exists = time >= 0 && time < job.shape.frames;
    Bin* const bins = reinterpret_cast<Bin*>(spectrum);
    for (int k = threadIdx.x; k < kBandBins; k += kTransformThreads) {
      bins[k] = exists ? job.entering(clip_start + time, k) : Bin();
    }
    __syncthreads();
    fft.inverse(bins);
    for (int i = threadIdx.x; i < kHop; i += kTransformThreads) {
      hops[(time + 3) % 3][i] += fft.sample(i) * job.window[i];
      hops[(time + 4) % 3][i] = fft.sample(kHop + i) * job.window[kHop + i];
    }
    __syncthreads();
    if (time <= first) continue;
    fft.forward([&](int i) { return hops[(time - 1 + i / kHop) % 3][i % kHop] * job.window[i]; });
    for (int k = threadIdx.x; k < kBandBins; k += kTransformThreads) job.leave(clip_start + time - 1, k, fft.bin(k));
  }
}

}  // namespace

void find_misses(const Queue& queue, const Masking& job, TensorView misses) {
  launch(queue, misses_kernel, {dim3(divide_up(int64_t{misses.rows} * kBandBins, int64_t{kThreads})), kThreads}, job,
         misses);
}

void misses_backward(const Queue& queue, const Masking& job, TensorView slopes, TensorView error) {
  launch(queue, misses_backward_kernel, {dim3(slopes.rows), dim3(job.layout.masks(), kBands)}, job, slopes, error);
}

void resynthesise(const Queue& queue, const Resynthesis& job) {
  const dim3 runs(divide_up(job.shape.frames, kFramesInRun), job.shape.clips);
  launch(queue, resynthesis_kernel, {runs, kTransformThreads, BlockFft::shared_bytes(kHop)}, job);
}

}  // namespace quell::gpu
