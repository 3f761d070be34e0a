// Mixing in stages. Until the last, a grid's y is the track and its z the clip, and absent tracks' blocks end at once.

#include <algorithm>

#include "gpu/kernels/block_fft.cuh"
#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/mixing.h"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
constexpr int kSamplesPerBlock = 8 * kThreads;
constexpr int kFramesPerBlock = 4;

__device__ int track_of_block() { return blockIdx.z * MixPlan::kTracks + blockIdx.y; }
__device__ float* samples_of_block(const MixJob& job) {
  return job.track_samples + int64_t{track_of_block()} * job.samples();
}
__device__ Bin* room_spectrum(const MixJob& job, int block) {
  return job.room_spectra + (int64_t{track_of_block()} * job.room_blocks() + block) * kRoomBins;
}

/// Waits for earlier kernels and copies the block's track to shared memory.
__device__ const Track& load_track(const MixJob& job) {
  constexpr int kWords = sizeof(Track) / sizeof(uint64_t);
  __shared__ uint64_t words[kWords];
  await_earlier_kernels();
  if (threadIdx.x < kWords) {
    words[threadIdx.x] = reinterpret_cast<const uint64_t*>(&job.plan_of(blockIdx.z).tracks[blockIdx.y])[threadIdx.x];
  }
  __syncthreads();
  return *reinterpret_cast<const Track*>(words);
}

__global__ void render_kernel(MixJob job) {
  constexpr int kEach = kSamplesPerBlock / kThreads;
  const Track& track = load_track(job);
  if (track.cut_count == 0) return;
  const int first = blockIdx.x * kSamplesPerBlock + threadIdx.x;
  float samples[kEach];
#pragma unroll
  for (int i = 0; i < kEach; ++i) samples[i] = track.sample(job.pool, job.interpolation, first + i * kThreads);
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    if (first + i * kThreads < job.samples()) samples_of_block(job)[first + i * kThreads] = samples[i];
  }
}

__global__ void room_input_kernel(MixJob job) {
  if (load_track(job).room.count == 0) return;
  const float* samples = samples_of_block(job);
  BlockFft fft(kRoomBlock, job.room_roots);
  for (int block = blockIdx.x; block < job.room_blocks(); block += gridDim.x) {
    const int first = (block - 1) * kRoomBlock;
    fft.forward([&](int i) { return first + i >= 0 && first + i < job.samples() ? samples[first + i] : 0.0F; });
    for (int k = threadIdx.x; k < kRoomBins; k += blockDim.x) room_spectrum(job, block)[k] = fft.bin(k);
    __syncthreads();
  }
}

__global__ void room_output_kernel(MixJob job) {
  __shared__ float2 sums[kRoomBins];
  const Segment room = load_track(job).room;
  if (room.count == 0) return;
  Bin* const spectrum = reinterpret_cast<Bin*>(sums);
  BlockFft fft(kRoomBlock, job.room_roots);
  for (int block = blockIdx.x; block < job.room_blocks(); block += gridDim.x) {
    const int lags = min(static_cast<int>(room.count), block + 1);
    for (int k = threadIdx.x; k < kRoomBins; k += blockDim.x) {
      const Bin* response = job.rooms + room.first * kRoomBins + k;
      const Bin* input = room_spectrum(job, block) + k;
      Bin sum;
#pragma unroll 8
      for (int lag = 0; lag < lags; ++lag) sum = sum + response[lag * kRoomBins] * input[-lag * kRoomBins];
      spectrum[k] = sum;
    }
    __syncthreads();
    fft.inverse(spectrum);
    const int first = block * kRoomBlock;
    for (int i = threadIdx.x; i < min(kRoomBlock, job.samples() - first); i += blockDim.x) {
      samples_of_block(job)[first + i] = fft.sample(kRoomBlock + i);
    }
  }
}

/// Windows, transforms and filters some frames, and notes the power of each. `FixedFrame` is 0, or else the job's
/// frame, which lets the compiler unroll the transform.
template <int FixedFrame>
__global__ void spectra_kernel(MixJob job) {
  extern __shared__ Bin shared_bins[];
  const Track& track = load_track(job);
  if (track.cut_count == 0) return;
  const int size = (FixedFrame != 0 ? FixedFrame : job.frame) / 2;
  // After the transform's memory. Each thread reads back only what it wrote.
  float* const filter = reinterpret_cast<float*>(shared_bins + 2 * size);
  for (int k = threadIdx.x; k <= size; k += blockDim.x) filter[k] = track.filter_gain(k, size + 1);

  const float* samples = samples_of_block(job);
  BlockFft fft(size, job.roots);
  for (int frame = blockIdx.x; frame < job.shape.frames; frame += gridDim.x) {
    const int first = (frame + 1) * job.hop - 2 * size;
    fft.forward([&](int i) { return first + i >= 0 ? samples[first + i] * job.window[i] : 0.0F; });
    const int row = track_of_block() * job.shape.frames + frame;
    float power = 0;
    for (int k = threadIdx.x; k <= size; k += blockDim.x) {
      const Bin bin = fft.bin(k) * filter[k];
      bins_of(job.track_spectra, row)[k] = bin;
      power += bin.power();
    }
    power = block_sum(power);
    if (threadIdx.x == 0) job.track_powers[row] = power / static_cast<float>(size + 1);
  }
}

/// A block takes some frames of a clip. First a warp finds each track's gain; then each warp adds up a frame.
__global__ void add_tracks_kernel(MixJob job) {
  static_assert(MixPlan::kTracks <= kWarps);
  __shared__ float gains[MixPlan::kTracks];
  await_earlier_kernels();
  const int clip = blockIdx.y;
  const int warp = threadIdx.x / kWarp;
  const int lane = threadIdx.x % kWarp;
  const MixPlan& plan = job.plan_of(clip);
  const auto first_row = [&](int track) { return (clip * MixPlan::kTracks + track) * job.shape.frames; };
  if (warp < MixPlan::kTracks) {
    float power = 0;
    for (int frame = lane; frame < job.shape.frames; frame += kWarp) power += job.track_powers[first_row(warp) + frame];
    power = warp_sum(power) / static_cast<float>(job.shape.frames);
    if (lane == 0) gains[warp] = plan.tracks[warp].cut_count > 0 ? plan.tracks[warp].gain_for(power) : 0;
  }
  __syncthreads();

  const int frame = blockIdx.x * kWarps + warp;
  if (frame >= job.shape.frames) return;
  const int kept_bins = plan.kept_bins;
  for (int col = 4 * lane; col < job.noisy.cols; col += 4 * kWarp) {
    Group<float, 4> parts[MixPlan::kTracks] = {};
#pragma unroll
    for (int track = 0; track < MixPlan::kTracks; ++track) {
      if (gains[track] != 0) parts[track] = group_at<float, 4>(job.track_spectra, first_row(track) + frame, col);
    }
    Group<float, 4> sum{};
#pragma unroll
    for (int track = 0; track < MixPlan::kTracks; ++track) {
      for (int i = 0; i < 4; ++i) sum[i] += (col + i) / 2 < kept_bins ? gains[track] * parts[track][i] : 0.0F;
      if (track == 0) store(job.clean, clip * job.shape.frames + frame, col, sum);
    }
    store(job.noisy, clip * job.shape.frames + frame, col, sum);
  }
}

__global__ void code_frames_kernel(FrameCodingJob job) {
  await_earlier_kernels();
  const int frame = blockIdx.x * kWarps + threadIdx.x / kWarp;
  if (frame >= job.noisy.rows) return;
  for (int bin = threadIdx.x % kWarp; bin < job.bins(); bin += kWarp) job.code(frame, bin);
}

}  // namespace

void mix(const Queue& queue, const MixJob& job) {
  constexpr int kUsualFrame = 512;
  const auto for_each_track = [&](int blocks) { return dim3(blocks, MixPlan::kTracks, job.shape.clips); };
  launch(queue, render_kernel, {for_each_track(divide_up(job.samples(), kSamplesPerBlock)), kThreads}, job);
  if (job.rooms != nullptr) {
    const dim3 blocks = for_each_track(divide_up(job.room_blocks(), 3));
    launch(queue, room_input_kernel, {blocks, kRoomBlock / 4, BlockFft::shared_bytes(kRoomBlock)}, job);
    launch(queue, room_output_kernel, {blocks, round_up(kRoomBins / 2 + 1, kWarp), BlockFft::shared_bytes(kRoomBlock)},
           job);
  }
  const dim3 threads(std::clamp(round_up(job.frame / 8, kWarp), 2 * kWarp, kThreads));
  launch(queue, job.frame == kUsualFrame ? spectra_kernel<kUsualFrame> : spectra_kernel<0>,
         {for_each_track(divide_up(job.shape.frames, kFramesPerBlock)), threads,
          BlockFft::shared_bytes(job.frame / 2) + job.bins() * sizeof(float)},
         job);
  launch(queue, add_tracks_kernel, {dim3(divide_up(job.shape.frames, kWarps), job.shape.clips), kThreads}, job);
}

void code_frames(const Queue& queue, const FrameCodingJob& job) {
  launch(queue, code_frames_kernel, {dim3(divide_up(job.noisy.rows, kWarps)), kThreads}, job);
}

}  // namespace quell::gpu
