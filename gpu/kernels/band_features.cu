// The band network's features.
#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {

namespace {

constexpr int kWarps = 8;
constexpr int kTrendThreads = 64;
constexpr int kFeatureThreads = 128;
constexpr int kMargin = kPointsSeen / 2;

__device__ int lane() { return threadIdx.x % kWarp; }

/// A warp takes a frame. It leaves the mean power of the fine points in the place of the frame's level.
__global__ void powers_kernel(const __grid_constant__ BandFeatures job) {
  await_earlier_kernels();
  const int frame = blockIdx.x * kWarps + threadIdx.x / kWarp;
  if (frame >= job.shape.all_frames()) return;
  const int fine = job.layout.fine_points_seen();
  float total = 0;
#pragma unroll 4
  for (int point = lane(); point < job.layout.points_seen(); point += kWarp) {
    const float power = job.layout.power_at(bins_of(job.spectra, frame), point);
    job.powers.floats(frame)[point] = power;
    total += point < fine ? power : 0;
  }
  total = warp_sum(total);
  if (lane() == 0) job.levels[frame].power = total / static_cast<float>(fine);
}

/// A warp takes a clip. Its lanes all follow the level, and each reads and writes one frame in 32.
__global__ void levels_kernel(const __grid_constant__ BandFeatures job) {
  await_earlier_kernels();
  const int clip = blockIdx.x;
  RunningLevel level = job.last_levels[clip];
  for (int first = 0; first < job.shape.frames; first += kWarp) {
    const int count = min(kWarp, job.shape.frames - first);
    const int frame = clip * job.shape.frames + first + lane();
    const float power = lane() < count ? job.levels[frame].power : 0;
    FrameLevel own;
#pragma unroll 4
    for (int i = 0; i < count; ++i) {
      const FrameLevel heard = level.hear(__shfl_sync(~0U, power, i), job.rule);
      if (i == lane()) own = heard;
    }
    if (lane() < count) job.levels[frame] = own;
  }
  __syncwarp();
  if (lane() == 0) job.last_levels[clip] = level;
}

/// A thread follows one point through a clip. Such threads are few, so each loads many frames before it uses the first.
__global__ void trends_kernel(const __grid_constant__ BandFeatures job) {
  constexpr int kInFlight = 32;
  await_earlier_kernels();
  const int clip = blockIdx.x;
  const int point = blockIdx.y * kTrendThreads + threadIdx.x;
  if (point >= job.layout.points_seen()) return;
  float trend = job.last_trends.floats(clip)[point];
  const int end = (clip + 1) * job.shape.frames;
  for (int first = clip * job.shape.frames; first < end; first += kInFlight) {
    float powers[kInFlight];
    FrameLevel levels[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      powers[i] = job.powers.floats(min(first + i, end - 1))[point];
      levels[i] = job.levels[min(first + i, end - 1)];
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i >= end) continue;
      trend = next_trend(trend, floored_log_power(powers[i], levels[i]), levels[i]);
      job.trends.floats(first + i)[point] = trend;
    }
  }
  job.last_trends.floats(clip)[point] = trend;
}

/// A block takes a frame. It finds each point's features once, and then deals them out to the bands that see them.
__global__ void features_kernel(const __grid_constant__ BandFeatures job) {
  constexpr int kGroupWidth = 8;
  extern __shared__ float planes[];
  await_earlier_kernels();
  const BandLayout& layout = job.layout;
  const int plane_size = layout.points_seen() + 2 * kMargin;
  const int frame = blockIdx.x;
  const FrameLevel level = job.levels[frame];
  const FrameScale scale(level);
#pragma unroll 3
  for (int place = threadIdx.x; place < plane_size; place += kFeatureThreads) {
    const int point = place - kMargin;
    PointFeatures found{};
    if (point >= 0 && point < layout.points_seen()) {
      found = features_of(floored_log_power(job.powers.floats(frame)[point], level), job.trends.floats(frame)[point],
                          scale);
      if (point < layout.fine_points_seen()) add_phase(bins_of(job.spectra, frame)[point], point, scale, found);
    }
    for (int plane = 0; plane < kFeaturePlanes; ++plane) planes[plane * plane_size + place] = found.planes[plane];
  }
  __syncthreads();
  for (int place = threadIdx.x * kGroupWidth; place < layout.bands() * kBandInputs;
       place += kFeatureThreads * kGroupWidth) {
    const int band = place / kBandInputs;
    const int col = place % kBandInputs;
    const float* seen = planes + col / kPointsSeen * plane_size + kMargin + layout.first_seen(band) + col % kPointsSeen;
    Group<float, kGroupWidth> values;
    for (int i = 0; i < kGroupWidth; ++i) values[i] = seen[i];
    store(job.features, frame * layout.bands() + band, col, values);
  }
}

}  // namespace

void band_features(const Queue& queue, const BandFeatures& job) {
  const int points = job.layout.points_seen();
  launch(queue, powers_kernel, {dim3(divide_up(job.shape.all_frames(), kWarps)), kWarps * kWarp}, job);
  launch(queue, levels_kernel, {dim3(job.shape.clips), kWarp}, job);
  launch(queue, trends_kernel, {dim3(job.shape.clips, divide_up(points, kTrendThreads)), kTrendThreads}, job);
  launch(queue, features_kernel,
         {dim3(job.shape.all_frames()), kFeatureThreads, sizeof(PointFeatures) * (points + 2 * kMargin)}, job);
}

}  // namespace quell::gpu
