// The band network's features.

#include "gpu/kernels/band.h"
#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
constexpr int kTrendThreads = 64;

__device__ int lane() { return threadIdx.x % kWarp; }
__device__ int frame_of_warp() { return blockIdx.x * kWarps + threadIdx.x / kWarp; }
LaunchShape a_warp_for_each(int frames) { return {dim3(divide_up(frames, kWarps)), kThreads}; }

/// Four neighbouring bins, from a multiple of four on.
__device__ Group<Bin, 4> four_bins(const TensorView& spectra, int frame, int first) {
  return *reinterpret_cast<const Group<Bin, 4>*>(bins_of(spectra, frame) + first);
}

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

/// A thread takes half of the bins that a band sees, in all planes.
__global__ void features_kernel(BandFeatures job) {
  await_earlier_kernels();
  const int row = blockIdx.x * (kThreads / 2) + threadIdx.x / 2;
  if (row >= job.features.rows) return;
  const int frame = row / kBands;
  const int col = threadIdx.x % 2 * kBinsPerBand;
  const FrameLevel level = job.levels[frame];
  Group<float, kBinsPerBand> planes[kFeaturePlanes] = {};
#pragma unroll
  for (int done = 0; done < kBinsPerBand; done += 4) {
    const int first = first_bin_seen(row % kBands) + col + done;
    if (first < 0) continue;
    const auto bins = four_bins(job.spectra, frame, first);
    const auto trends = group_at<float, 4>(job.trends, frame, first);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const BinFeatures found = first + i < kBandBins ? features_of(bins[i], i, level, trends[i]) : BinFeatures();
      for (int plane = 0; plane < kFeaturePlanes; ++plane) planes[plane][done + i] = found.planes[plane];
    }
  }
#pragma unroll
  for (int plane = 0; plane < kFeaturePlanes; ++plane) store(job.features, row, plane * kBinsSeen + col, planes[plane]);
}

}  // namespace

void frame_powers(const Queue& queue, TensorView spectra, float* powers) {
  launch(queue, frame_powers_kernel, a_warp_for_each(spectra.rows), spectra, powers);
}

void band_features(const Queue& queue, const BandFeatures& job) {
  launch(queue, levels_kernel, {dim3(job.shape.clips), kWarp}, job);
  launch(queue, trends_kernel, {dim3(job.shape.clips, divide_up(kBandBins, kTrendThreads)), kTrendThreads}, job);
  launch(queue, features_kernel, {dim3(divide_up(job.shape.rows(), kThreads / 2)), kThreads}, job);
}

}  // namespace quell::gpu
