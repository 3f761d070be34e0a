// The band network's features.

#include "gpu/kernels/band.h"
#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
constexpr int kTrendThreads = 64;
constexpr int kFeatureThreads = 96;

__device__ int lane() { return threadIdx.x % kWarp; }
__device__ int frame_of_warp() { return blockIdx.x * kWarps + threadIdx.x / kWarp; }
LaunchShape a_warp_for_each(int frames) { return {dim3(divide_up(frames, kWarps)), kThreads}; }

__global__ void frame_powers_kernel(TensorView spectra, float* powers) {
  await_earlier_kernels();
  const int frame = frame_of_warp();
  if (frame >= spectra.rows) return;
  float total = 0;
#pragma unroll 5
  for (int col = 4 * lane(); col < spectra.cols; col += 4 * kWarp) {
    const auto values = group_at<float, 4>(spectra, frame, col);
    for (int i = 0; i < 4; ++i) total += values[i] * values[i];
  }
  total = warp_sum(total);
  if (lane() == 0) powers[frame] = 2 * total / static_cast<float>(spectra.cols);
}

/// A warp takes a clip. Its lanes all follow the level, and each reads and writes one frame in 32.
__global__ void levels_kernel(BandFeatures job) {
  await_earlier_kernels();
  const int clip = blockIdx.x;
  RunningLevel level = job.memory != nullptr ? job.memory[clip].level : RunningLevel();
  for (int first = 0; first < job.shape.frames; first += kWarp) {
    const int count = min(kWarp, job.shape.frames - first);
    const int frame = clip * job.shape.frames + first + lane();
    const float power = lane() < count ? job.powers[frame] : 0;
    FrameLevel own;
#pragma unroll 4
    for (int i = 0; i < count; ++i) {
      const FrameLevel heard = level.hear(__shfl_sync(~0U, power, i));
      if (i == lane()) own = heard;
    }
    if (lane() < count) job.levels[frame] = own;
  }
  if (job.memory != nullptr && lane() == 0) job.memory[clip].level = level;
}

/// A thread follows one bin through a clip. Such threads are few, so each loads many frames before it uses the first.
__global__ void trends_kernel(BandFeatures job) {
  constexpr int kInFlight = 24;
  await_earlier_kernels();
  const int clip = blockIdx.x;
  const int bin = blockIdx.y * kTrendThreads + threadIdx.x;
  if (bin >= kBandBins) return;
  float trend = job.memory != nullptr ? job.memory[clip].trends[bin] : 0;
  const int end = (clip + 1) * job.shape.frames;
  for (int first = clip * job.shape.frames; first < end; first += kInFlight) {
    Bin bins[kInFlight];
    FrameLevel levels[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      bins[i] = bins_of(job.spectra, min(first + i, end - 1))[bin];
      levels[i] = job.levels[min(first + i, end - 1)];
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i >= end) continue;
      trend = next_trend(trend, bins[i], levels[i]);
      job.trends.floats(first + i)[bin] = trend;
    }
  }
  if (job.memory != nullptr) job.memory[clip].trends[bin] = trend;
}

/// A block takes a frame. It finds each bin's features once, and then deals them out to the bands that see them.
__global__ void features_kernel(BandFeatures job) {
  constexpr int kMargin = kBinsSeen / 2;
  constexpr int kGroupWidth = 8;
  __shared__ float planes[kFeaturePlanes][kBandBins + 2 * kMargin];
  await_earlier_kernels();
  const int frame = blockIdx.x;
  const FrameLevel level = job.levels[frame];
#pragma unroll
  for (int first = -kMargin; first < kBandBins + kMargin; first += kFeatureThreads) {
    const int bin = first + threadIdx.x;
    if (bin >= kBandBins + kMargin) continue;
    const BinFeatures found = bin >= 0 && bin < kBandBins ? features_of(bins_of(job.spectra, frame)[bin], bin, level,
                                                                        job.trends.floats(frame)[bin])
                                                          : BinFeatures();
    for (int plane = 0; plane < kFeaturePlanes; ++plane) planes[plane][kMargin + bin] = found.planes[plane];
  }
  __syncthreads();
  for (int place = threadIdx.x * kGroupWidth; place < kBands * kBandInputs; place += kFeatureThreads * kGroupWidth) {
    const int band = place / kBandInputs;
    const int col = place % kBandInputs;
    const float* seen = planes[col / kBinsSeen] + kMargin + job.layout.first_bin_seen(band) + col % kBinsSeen;
    Group<float, kGroupWidth> values;
    for (int i = 0; i < kGroupWidth; ++i) values[i] = seen[i];
    store(job.features, frame * kBands + band, col, values);
  }
}

}  // namespace

void frame_powers(const Queue& queue, TensorView spectra, float* powers) {
  launch(queue, frame_powers_kernel, a_warp_for_each(spectra.rows), spectra, powers);
}

void band_features(const Queue& queue, const BandFeatures& job) {
  launch(queue, levels_kernel, {dim3(job.shape.clips), kWarp}, job);
  launch(queue, trends_kernel, {dim3(job.shape.clips, divide_up(kBandBins, kTrendThreads)), kTrendThreads}, job);
  launch(queue, features_kernel, {dim3(job.shape.all_frames()), kFeatureThreads}, job);
}

}  // namespace quell::gpu
