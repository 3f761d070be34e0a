#pragma once

#include <algorithm>
#include <cuda/std/utility>

#include "gpu/fused/fragments.cuh"
#include "gpu/fused/layers.h"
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

  /// Each group of threads has a term of its own.
  __device__ static void write(const Terms& terms, const Four& sums, int row = 0) {
    *reinterpret_cast<Four*>(terms.term(blockIdx.x * kRowGroups + group()) + row * Width + col()) = sums;
  }
};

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
__device__ void multiply_in(Sums (&sums)[Parts][kSquares], const Tile<kTileRows, Width>& front,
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

/// The two products of a forward pass, with the warp's weights in registers.
template <int Width, int Parts>
class ForwardProducts {
 public:
  template <class Layer>
  __device__ explicit ForwardProducts(const Layer& layer)
      : biases_(layer.in_bias), out_bias_(group_at<float, 4>(layer.out_bias, 0, out_col())) {
    const int row = first_channel() + own_row();
    // In this order of the outputs, a lane's sums are four neighbouring channels.
    const int out_row = first_channel() + own_row() / 2 * 4 + own_row() % 2;
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
      for (int part = 0; part < Parts; ++part) {
        in_[part][k / kSide] = fragment_of(layer.in_weights, part * Width + row, part * Width + row + 8, k);
      }
      out_[k / kSide] = fragment_of(layer.out_weights, out_row, out_row + 2, k);
    }
  }

  __device__ void enter(Sums (&sums)[Parts][kSquares], const Tile<kTileRows, Width>& front) const {
    multiply_in(sums, front, biases_, [&](int part, int k) { return in_[part][k / kSide]; });
  }

  /// `core` has a row for each channel. `input` gives a row's group of x, and `target` where it goes in y, if anywhere.
  template <class Input, class Target>
  __device__ void leave(const Tile<Width, kTileRows>& core, const Input& input, const TensorView& y,
                        const Target& target) const {
    Sums sums[kSquares];
    for (int i = 0; i < 8; ++i) sums[0][i] = sums[1][i] = out_bias_[i / 4 * 2 + i % 2];
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
      for (int square = 0; square < kSquares; ++square) {
        sums[square].add_product(core.first_transposed_at(k, square * kSide), out_[k / kSide]);
      }
    }
#pragma unroll
    for (int eighth = 0; eighth < 2 * kSquares; ++eighth) {
      const int row = 8 * eighth + own_row();
      Four result = widened(input(row, out_col()));
      for (int i = 0; i < 4; ++i) result[i] += sums[eighth / 2][eighth % 2 * 2 + i / 2 * 4 + i % 2];
      if (const int to = target(row); to >= 0) group_at<Bf16, 4>(y, to, out_col()) = narrowed(result);
    }
  }

 private:
  __device__ static int out_col() { return first_channel() + 2 * own_col(); }

  Biases<Width, Parts> biases_;
  Four out_bias_;
  Fragment in_[Parts][Width / kSide];
  SecondFactor out_[Width / kSide];
};

/// The gradients that all fused layers have.
struct LayerTerms {
  Terms norm, in_weights, in_bias, out_weights, out_bias;
};

template <int Width, int Parts>
struct BackwardTiles {
  Tile<Parts * Width, Width> in_weights;
  Tile<Width, Width> out_weights;
  Tile<kTileRows, Width> front;             ///< Later the gradient by it.
  Tile<Parts * Width, kTileRows> by_parts;  ///< The gradient by the result of `in`.
  Biases<Width, Parts> biases[Width / 2];   ///< For each four lanes, since the registers are full.
};

/// The products of a backward pass, with the weights in shared memory and their gradients in registers. From width 128
/// on, those of `in` do not fit there: their two factors then go to memory, for a product of their own.
template <int Width, int Parts>
class BackwardProducts {
 public:
  static constexpr int kThreads = 2 * Width;
  static constexpr bool kSpills = spills_factors(Width);

  /// Starts to copy the weights.
  template <class Layer>
  __device__ BackwardProducts(const Layer& layer, BackwardTiles<Width, Parts>& tiles) : tiles_(tiles) {
    if (own_col() == 0) tiles.biases[threadIdx.x / 4] = Biases<Width, Parts>(layer.in_bias);
    tiles.in_weights.template fetch<kThreads>(layer.in_weights, [](int row) { return row; });
    tiles.out_weights.template fetch<kThreads>(layer.out_weights, [](int row) { return row; });
  }

  /// By rows. `tile` counts over the whole batch.
  __device__ void put_front(int row, const Four& values, const SpilledFactors& spilled, int tile) {
    tiles_.front.four(row, ByRows<Width>::col()) = narrowed(values);
    // The order of the rows in which the lanes have the other factor.
    const int place = row % 8 / 2 * 8 + row / 8 * 2 + row % 2;
    if constexpr (kSpills)
      group_at<Bf16, 4>(spilled.front, tile * kTileRows + place, ByRows<Width>::col()) = narrowed(values);
  }

  /// Finds the result of `in` again, and the gradient by the core's result.
  template <int Rows>
  __device__ void enter(Sums (&parts)[Parts][kSquares], Sums (&by_core)[kSquares], const Tile<Rows, Width>& dy) const {
    multiply_in(parts, tiles_.front, tiles_.biases[threadIdx.x / 4],
                [&](int part, int k) { return tiles_.in_weights.first_at(part * Width + first_channel(), k); });
    by_core[0] = by_core[1] = {};
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
      const Fragment factors = tiles_.out_weights.first_transposed_at(k, first_channel());
      for (int square = 0; square < kSquares; ++square) by_core[square].add_product(factors, dy.second_at(square * kSide, k));
    }
  }

  /// Takes one square of the core's result.
  template <int Rows>
  __device__ void add_out_gradient(const Fragment& core, int square, const Tile<Rows, Width>& dy) {
#pragma unroll
    for (int k = 0; k < Width; k += kSide) by_out_[k / kSide].add_product(core, dy.second_transposed_at(square * kSide, k));
  }

  /// Takes the gradients by the parts.
  __device__ void add_in_gradients(const Sums (&parts)[Parts][kSquares], const SpilledFactors& spilled, int tile) {
    Fragment rounded[Parts][kSquares];
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
#pragma unroll
      for (int part = 0; part < Parts; ++part) {
        for (int i = 0; i < 8; ++i) by_bias_[part][Sums::half_of(i)] += parts[part][square][i];
        rounded[part][square] = parts[part][square].rounded();
        tiles_.by_parts.put(part * Width + first_channel(), square * kSide, rounded[part][square]);
      }
      if constexpr (!kSpills) {
#pragma unroll
        for (int k = 0; k < Width; k += kSide) {
          const SecondFactor inputs = tiles_.front.second_transposed_at(square * kSide, k);
          for (int part = 0; part < Parts; ++part) by_in_[part][k / kSide].add_product(rounded[part][square], inputs);
        }
      }
    }
    if constexpr (kSpills) spill(rounded, spilled.by_parts, tile);
  }

  /// Follows that and a barrier. Replaces the front by the gradient by it.
  __device__ void leave() {
    Sums sums[kSquares] = {};
#pragma unroll
    for (int k = 0; k < Parts * Width; k += kSide) {
      const SecondFactor factors = tiles_.in_weights.second_transposed_at(k, first_channel());
      for (int square = 0; square < kSquares; ++square) {
        sums[square].add_product(tiles_.by_parts.first_transposed_at(k, square * kSide), factors);
      }
    }
    for (int square = 0; square < kSquares; ++square)
      tiles_.front.put(square * kSide, first_channel(), sums[square].rounded());
  }

  __device__ void write(const LayerTerms& terms) {
    for (int part = 0; part < Parts; ++part) {
      for (int half = 0; half < 2; ++half) {
        float sum = by_bias_[part][half];
        for (int distance = 1; distance < 4; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
        if (own_col() == 0) terms.in_bias.term(blockIdx.x)[part * Width + first_channel() + own_row() + 8 * half] = sum;
      }
    }
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
      by_out_[k / kSide].write_transposed(terms.out_weights.term(blockIdx.x) + k * Width + first_channel(), Width);
      if constexpr (!kSpills) {
        for (int part = 0; part < Parts; ++part) {
          by_in_[part][k / kSide].write(
              terms.in_weights.term(blockIdx.x) + (part * Width + first_channel()) * Width + k, Width);
        }
      }
    }
  }

 private:
  __device__ static void spill(const Fragment (&parts)[Parts][kSquares], const TensorView& to, int tile) {
#pragma unroll
    for (int part = 0; part < Parts; ++part) {
      const auto& [first, second] = parts[part];
      for (int half = 0; half < 2; ++half) {
        group_at<Bf16, 8>(to, part * Width + first_channel() + own_row() + 8 * half, tile * kTileRows + 4 * own_col()) =
            {{first.pairs[half], first.pairs[half + 2], second.pairs[half], second.pairs[half + 2]}};
      }
    }
  }

  BackwardTiles<Width, Parts>& tiles_;
  float by_bias_[Parts][2] = {};
  Sums by_out_[Width / kSide] = {};
  Sums by_in_[kSpills ? 1 : Parts][kSpills ? 1 : Width / kSide] = {};
};

template <class Layer>
LayerTerms add_terms(PartialGradients& partials, const Layer& gradients, int blocks) {
  const bool spills = spills_factors(gradients.norm.cols);
  return {partials.add(gradients.norm, blocks * kRowGroups),
          spills ? Terms() : partials.add(gradients.in_weights, blocks), partials.add(gradients.in_bias, blocks),
          partials.add(gradients.out_weights, blocks), partials.add(gradients.out_bias, blocks * kRowGroups)};
}

/// As many blocks as the card holds at once, or fewer that finish `tasks` in as many rounds.
template <class Kernel>
LaunchShape resident_blocks(const Queue& queue, Kernel kernel, int width, size_t shared_bytes, int tasks,
                            int most = INT32_MAX) {
  QUELL_CHECKED(cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  int each = 0;
  QUELL_CHECKED(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &each, kernel, 2 * width, shared_bytes);
  const int rounds = divide_up(tasks, std::min(std::max(each, 1) * queue.card.multiprocessors, most));
  return {dim3(divide_up(tasks, rounds)), dim3(2 * width), shared_bytes};
}

/// So that the terms of all blocks fit the workspace.
inline int most_backward_blocks(const Queue& queue, int width) {
  const int matrices = spills_factors(width) ? 1 : 4;
  return static_cast<int>(queue.workspace_bytes / sizeof(float) / (matrices * width * width + 128 * width));
}

/// Calls `run` with the width as a constant.
template <class Run>
auto with_width(int width, const Run& run) {
  if (width == 32) return run(std::integral_constant<int, 32>());
  return width == 64 ? run(std::integral_constant<int, 64>()) : run(std::integral_constant<int, 128>());
}

}  // namespace quell::gpu::fused
