#pragma once

#include <algorithm>
#include <cuda/std/utility>

#include "gpu/fused/layers.h"
#include "gpu/fused/warpgroup_products.cuh"
#include "gpu/kernels/partial_gradients.h"
#include "nnet/ops/rms_norm.h"

// What the fused layers share. Each is x + out(core(in(front(x)))), where `front` includes the norm, `in` gives `Parts`
// values for each channel, and `core` keeps the channels apart.
//
// A block takes tiles of 32 rows, and nothing between the layer's input and its output leaves the multiprocessor. Its
// threads see a tile in two ways. By rows, each has four channels of four rows, for the norm. By channels, a warp has
// 16 channels of all rows, as the tensor cores leave a product whose first operand is the weights; so the core needs no
// other warp, and its results are operands of the weights' gradients as they lie.

namespace quell::gpu::fused {

constexpr int kTileRows = 32;
constexpr int kSquares = kTileRows / kSide;
constexpr int kRowGroups = 8;
using Four = Group<float, 4>;

template <int Width, int Rows = kTileRows>
using RowTile = Tile<Rows, Width, Access::rows>;

/// Whether a block's products run beside its other work, which takes Hopper and whole groups of four warps.
QUELL_HOST_DEVICE constexpr bool uses_warpgroups(int width) { return width % 64 == 0 && warpgroup::kIsAvailable; }

/// A barrier after which tiles may be factors.
template <int Width>
__device__ void meet() {
  if constexpr (uses_warpgroups(Width)) warpgroup::show_writes();
  __syncthreads();
}

/// Writes the block's term of a gradient, from `Count` of its own. `put` lays those out, `size` values apart, in the
/// shared memory whose tiles are done with.
template <int Count, class Put>
__device__ void write_total(float* term, int size, const Put& put) {
  extern __shared__ __align__(128) uint4 memory[];
  auto* const terms = reinterpret_cast<float*>(memory);
  __syncthreads();
  put(terms);
  __syncthreads();
  for (int index = threadIdx.x; index < size; index += blockDim.x) {
    float total = 0;
    for (int own = 0; own < Count; ++own) total += terms[own * size + index];
    term[index] = total;
  }
}

__device__ inline float exact_sigmoid(float x) { return __fdividef(1, 1 + __expf(-x)); }

/// Within 2^-11, which is too coarse only for a gate that sets a long memory.
__device__ inline float quick_tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ inline float quick_sigmoid(float x) { return 0.5F + 0.5F * quick_tanh(0.5F * x); }
__device__ inline float quick_silu(float x) { return 0.5F * x + 0.5F * x * quick_tanh(0.5F * x); }

template <int Width>
struct ByRows {
  static constexpr int kLanes = Width / 4;

  __device__ static int group() { return threadIdx.x / kLanes; }
  __device__ static int col() { return threadIdx.x % kLanes * 4; }

  __device__ static float mean_product(const Four& a, const Four& b) {
    float sum = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
    for (int distance = 1; distance < kLanes; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
    return sum * (1.0F / Width);
  }

  __device__ static float norm_factor(const Four& x) { return rsqrtf(mean_product(x, x) + RmsNorm::kEpsilon); }

  __device__ static Four scaled(Four x, float factor) {
    for (float& value : x.values) value *= factor;
    return x;
  }

  /// From the gradient by a row of unit power to that by the layer's input, with the residual connection's.
  __device__ static Four by_input(const Four& unit, float factor, const Four& by_unit, const Four& dy) {
    const float along = mean_product(unit, by_unit);
    Four dx;
    for (int i = 0; i < 4; ++i) dx[i] = dy[i] + factor * (by_unit[i] - along * unit[i]);
    return dx;
  }

  /// `target` gives where each of the thread's rows goes, if anywhere.
  template <int Count, class Target>
  __device__ static void put(const Four (&rows)[Count], const TensorView& to, const Target& target) {
#pragma unroll
    for (int own = 0; own < Count; ++own) {
      if (const int row = target(own); row >= 0) group_at<Bf16, 4>(to, row, col()) = narrowed(rows[own]);
    }
  }

  /// The total over all groups of threads.
  __device__ static void write(const Terms& terms, const Four& sums, int row = 0) {
    write_total<kRowGroups>(terms.term(blockIdx.x) + row * Width, Width,
                            [&](float* own) { reinterpret_cast<Four*>(own)[threadIdx.x] = sums; });
  }
};

// The blocks take tasks in turn.
__device__ inline int own_task(int turn) { return blockIdx.x + turn * gridDim.x; }
__device__ inline int own_count(int tasks) { return divide_up(tasks - own_task(0), static_cast<int>(gridDim.x)); }

__device__ inline int first_channel() { return warp() * kSide; }

/// The bias of each part, for the lane's two channels.
template <int Width, int Parts>
struct Biases {
  __device__ explicit Biases(const TensorView& bias) {
    for (int part = 0; part < Parts; ++part) {
      for (int half = 0; half < 2; ++half)
        values[part][half] = bias.floats()[part * Width + first_channel() + own_row() + 8 * half];
    }
  }

  float values[Parts][2];
};

/// The warp's channels of in(front). `weights` takes a part and a first input.
template <int Width, int Parts, class Weights>
__device__ void multiply_in(Sums (&sums)[Parts][kSquares], const RowTile<Width>& front,
                            const Biases<Width, Parts>& biases, const Weights& weights) {
#pragma unroll
  for (int part = 0; part < Parts; ++part) sums[part][0] = sums[part][1] = Sums::by_rows(biases.values[part]);
#pragma unroll
  for (int k = 0; k < Width; k += kSide) {
    const SecondFactor inputs[kSquares] = {front.second_at(0, k), front.second_at(kSide, k)};
#pragma unroll
    for (int part = 0; part < Parts; ++part) {
      const Fragment factors = weights(part, k);
      for (int square = 0; square < kSquares; ++square) sums[part][square].add_product(factors, inputs[square]);
    }
  }
}

/// Adds one square of a tile's rows to the gradient by some weights: the warp's channels of each part, times all the
/// tile's. With warpgroups, it only starts to.
template <int Width, int Parts, class Tile>
__device__ void add_weight_gradient(Sums (&sums)[Parts][Width / kSide], const Fragment (&parts)[Parts],
                                    const Tile& tile, int square) {
  if constexpr (uses_warpgroups(Width)) {
    const auto factor = warpgroup::factor_in<true>(tile);
    warpgroup::begin();
#pragma unroll
    for (int k = 0; k < Width; k += 2 * kSide) {
#pragma unroll
      for (int part = 0; part < Parts; ++part)
        warpgroup::add_product<true>(sums[part] + k / kSide, parts[part], factor.at(square * kSide, k));
    }
    warpgroup::commit();
  } else {
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
      const SecondFactor factor = tile.second_transposed_at(square * kSide, k);
      for (int part = 0; part < Parts; ++part) sums[part][k / kSide].add_product(parts[part], factor);
    }
  }
}

template <int Width, int Parts>
__device__ void write_in_gradient(const Sums (&sums)[Parts][Width / kSide], Bf16* term) {
#pragma unroll
  for (int k = 0; k < Width; k += kSide) {
    for (int part = 0; part < Parts; ++part)
      sums[part][k / kSide].rounded().write(term + (part * Width + first_channel()) * Width + k, Width);
  }
}

/// As many blocks as the card holds at once, or fewer that finish `tasks` in as many rounds.
template <class Kernel>
LaunchShape resident_blocks(const Queue& queue, Kernel kernel, int width, size_t shared_bytes, int tasks,
                            int most = INT32_MAX) {
  LaunchShape shape{{}, dim3(2 * width), shared_bytes};
  const int rounds = divide_up(tasks, std::min(resident_count(queue, kernel, shape), most));
  shape.blocks.x = divide_up(tasks, rounds);
  return shape;
}

/// Calls `run` with the width as a constant.
template <class Run>
auto with_width(int width, const Run& run) {
  if (width == 32) return run(std::integral_constant<int, 32>());
  return width == 64 ? run(std::integral_constant<int, 64>()) : run(std::integral_constant<int, 128>());
}

}  // namespace quell::gpu::fused
