#pragma once

#include "gpu/fused/hopper/band_tiles.cuh"

namespace quell::gpu::hopper::band {

constexpr int kSlices = 4;

/// A thread's share of 16 rows of its warp's 16 channels: two pairs of rows for each of its two channels, in turn.
/// Arithmetic is on bf16 pairs, since with few warps the number of instructions decides the speed.
struct Slice {
  uint32_t pairs[4];

  /// The same value in each row of a channel.
  __device__ static Slice of_channels(float first, float second) {
    const uint32_t a = narrowed(float2{first, first});
    const uint32_t b = narrowed(float2{second, second});
    return {{a, b, a, b}};
  }

  __device__ static Slice of(const Sums& sums, int slice) {
    Slice result;
    for (int i = 0; i < 4; ++i) {
      result.pairs[i] = narrowed(float2{sums.values[8 * slice + 2 * i], sums.values[8 * slice + 2 * i + 1]});
    }
    return result;
  }

  template <class Operation, class... Slices>
  __device__ static Slice map(Operation operation, const Slices&... slices) {
    Slice result;
    for (int i = 0; i < 4; ++i) result.pairs[i] = bits_of(operation(pair_of(slices.pairs[i])...));
    return result;
  }
};

__device__ inline Slice operator+(const Slice& a, const Slice& b) {
  return Slice::map([](Pair x, Pair y) { return x + y; }, a, b);
}

__device__ inline Slice operator*(const Slice& a, const Slice& b) {
  return Slice::map([](Pair x, Pair y) { return x * y; }, a, b);
}

/// a * b + c
__device__ inline Slice multiply_add(const Slice& a, const Slice& b, const Slice& c) {
  return Slice::map([](Pair x, Pair y, Pair z) { return __hfma2(x, y, z); }, a, b, c);
}

/// relu(a * b + c)
__device__ inline Slice multiply_add_relu(const Slice& a, const Slice& b, const Slice& c) {
  return Slice::map([](Pair x, Pair y, Pair z) { return __hfma2_relu(x, y, z); }, a, b, c);
}

/// `error` where `output` is positive.
__device__ inline Slice relu_backward(const Slice& error, const Slice& output) {
  return Slice::map([](Pair x, Pair y) { return pair_of(bits_of(x) & __hgt2_mask(y, pair_of(0))); }, error, output);
}

/// A thread's sums over rows for its two channels. Only the four slices of one tile are added up in bf16 before.
struct ChannelTotals {
  float sides[2];

  __device__ void add(const Slice& slice) {
    for (int i = 0; i < 4; ++i) {
      const float2 pair = widened(slice.pairs[i]);
      sides[i % 2] += pair.x + pair.y;
    }
  }
};

/// The view by channels. Each warp has 16 channels to itself, which come in four slices.
class ByChannels {
 public:
  __device__ explicit ByChannels(const Worker& worker) : worker_(worker) {}

  /// The thread's two values of a vector that has one for each channel.
  __device__ Slice own(const float* values) const { return Slice::of_channels(values[channel(0)], values[channel(1)]); }

  __device__ Slice load(const Box& box, int slice) const {
    return load(shared_address(&box) + offset(0) + slice * kSliceBytes);
  }

  /// A slice of the 64 rows from `first_row` on, which counts round a ring of two boxes.
  __device__ Slice load(const Box (&ring)[2], int first_row, int slice) const {
    return load(shared_address(ring) + (offset(first_row) + slice * kSliceBytes) % sizeof ring);
  }

  __device__ void store(Box& box, int slice, const Slice& values) const {
    const uint32_t address = shared_address(&box) + offset(0) + slice * kSliceBytes;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
                 "r"(values.pairs[0]), "r"(values.pairs[1]), "r"(values.pairs[2]), "r"(values.pairs[3])
                 : "memory");
  }

  /// Stores `make(slice)` for each slice, and returns their sum.
  template <class Make>
  __device__ Slice fill(Box& box, Make make) const {
    // All are made before any is stored, since the compiler moves no load past a store.
    Slice slices[kSlices];
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) slices[slice] = make(slice);
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) store(box, slice, slices[slice]);
    return (slices[0] + slices[1]) + (slices[2] + slices[3]);
  }

  __device__ void clear(Box& box) const {
    fill(box, [](int /*slice*/) { return Slice{}; });
  }

  __device__ Slice sum_of_slices(const Box& box) const {
    return (load(box, 0) + load(box, 1)) + (load(box, 2) + load(box, 3));
  }

  /// Writes the warpgroup's total for each channel.
  __device__ void write(const ChannelTotals& totals, float* to) const {
    for (int side = 0; side < 2; ++side) {
      float total = totals.sides[side] + __shfl_xor_sync(~0U, totals.sides[side], 1);
      total += __shfl_xor_sync(~0U, total, 2);
      if (worker_.lane % 4 == 0) to[channel(side)] = total;
    }
  }

  __device__ void write(const Sums& sums, float* to, int stride) const {
    sums.for_each_pair([&](int row, int col, float2 pair) {
      *reinterpret_cast<float2*>(to + (worker_.warp * Sums::kWarpRows + row) * stride + col) = pair;
    });
  }

 private:
  static constexpr uint32_t kSliceBytes = sizeof(Box) / kSlices;

  __device__ int channel(int side) const { return worker_.warp * 16 + side * 8 + worker_.lane / 4; }

  /// Each lane names one row of one of a slice's four squares of 8 by 8.
  __device__ uint32_t offset(int first_row) const {
    const uint32_t row = first_row + worker_.lane / 16 * 8 + worker_.lane % 8;
    const uint32_t chunk = worker_.warp * 2 + worker_.lane / 8 % 2;
    return (row * 8 + (chunk ^ row % 8)) * sizeof(Chunk);
  }

  __device__ static Slice load(uint32_t address) {
    Slice slice;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(slice.pairs[0]), "=r"(slice.pairs[1]), "=r"(slice.pairs[2]), "=r"(slice.pairs[3])
                 : "r"(address)
                 : "memory");
    return slice;
  }

  const Worker& worker_;
};

}  // namespace quell::gpu::hopper::band
