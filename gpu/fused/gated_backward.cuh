#pragma once

#include "gpu/fused/gated_layer.cuh"
#include "gpu/fused/spilled_product.cuh"

// The backward pass of the layers of gated_layer.cuh.

namespace quell::gpu::fused {

/// The gradients that all fused layers have.
struct LayerTerms {
  Terms norm, in_weights, in_bias, out_weights, out_bias;
};

template <int Width, int Parts>
struct BackwardTiles {
  Tile<Parts * Width, Width> in_weights;
  Tile<Width, Width> out_weights;
  Tile<Parts * Width, kTileRows> by_parts;  ///< The gradient by the result of `in`.
  RowTile<Width> front, by_front;
  Biases<Width, Parts> biases[Width / 2];  ///< For each four lanes, since the registers are full.
};

/// A thread's rows of a tile's input and of the gradient by its output, once those have made way for another tile.
struct HeldRows {
  static constexpr int kCount = kTileRows / kRowGroups;

  Group<Bf16, 4> x[kCount], dy[kCount];
  float factors[kCount];  ///< The norm's.
};

/// The products of a backward pass, with the weights in shared memory and their gradients in registers, but for one
/// that is spilled.
template <int Width, int Parts>
class BackwardProducts {
 public:
  static constexpr int kThreads = 2 * Width;
  static constexpr bool kSpills = spills_factors(Width);
  static constexpr bool kIsAsynchronous = uses_warpgroups(Width);
  using PartSums = Sums[Parts][kSquares];

  /// Starts to copy the weights.
  template <class Layer>
  __device__ BackwardProducts(const Layer& layer, BackwardTiles<Width, Parts>& tiles, const SpilledFactors& spilled)
      : tiles_(tiles), spilled_(spilled) {
    if (own_col() == 0) tiles.biases[threadIdx.x / 4] = Biases<Width, Parts>(layer.in_bias);
    tiles.in_weights.template fetch<kThreads>(layer.in_weights, [](int row) { return row; });
    tiles.out_weights.template fetch<kThreads>(layer.out_weights, [](int row) { return row; });
  }

  /// Takes `count` tiles through a layer's `steps`, each of which is given the tile's turn. The work by rows, on the
  /// tiles before and after, lies where it can overlap the products.
  ///
  ///   fetch     starts to copy x and dy, to a place that alternates;  dy  gives that tile
  ///   number    counts the tile over the whole batch
  ///   front     calls `put` with each of the thread's rows of the front, and leaves the norm's factors
  ///   core      replaces the parts by the gradients by them, and calls `take` with each square of its result
  ///   hold      fills in x and dy of the HeldRows
  ///   back      takes those and the tile `by_front` to the gradient by x
  template <class Steps>
  __device__ void run(int count, Steps& steps) {
    HeldRows held;
    float factors[HeldRows::kCount];
    const auto front = [&](int turn) {
      steps.front(turn, factors, [&](int row, const Four& values) { put_front(row, values, steps.number(turn)); });
    };
    const auto fetch = [&](int turn) {
      if (turn < count) steps.fetch(turn);
      commit_copies();
    };
    fetch(0);
    fetch(1);
    await_copies<1>();
    __syncthreads();
    front(0);
    meet<Width>();
    for (int turn = 0; turn < count; ++turn) {
      PartSums parts;
      Sums by_core[kSquares];
      // Only a spill leaves the registers for these two to overlap.
      if constexpr (kIsAsynchronous && kSpills) start_entering(parts, by_core, steps.dy(turn));
      if (turn > 0) steps.back(turn - 1, held);
      if constexpr (kIsAsynchronous && !kSpills) start_entering(parts, by_core, steps.dy(turn));
      enter(parts, by_core, steps.dy(turn));
      steps.core(turn, parts, by_core, [&](const Fragment& result, int square) {
        add_weight_gradient<Width>(by_out_, {result}, steps.dy(turn), square);
      });
      add_in_gradients(parts, steps.number(turn));
      steps.hold(turn, held);
      for (int own = 0; own < HeldRows::kCount; ++own) held.factors[own] = factors[own];
      if constexpr (kIsAsynchronous) warpgroup::await();
      await_copies<0>();
      meet<Width>();

      Sums by_front[kSquares] = {};
      start_leaving(by_front);
      fetch(turn + 2);
      if (turn + 1 < count) front(turn + 1);
      if constexpr (kIsAsynchronous) finish_leaving(by_front);
      meet<Width>();
    }
    steps.back(count - 1, held);
  }

  __device__ void write(const LayerTerms& terms) {
    if constexpr (kIsAsynchronous) warpgroup::await(by_out_, by_in_);
    for (int part = 0; part < Parts; ++part) {
      for (int half = 0; half < 2; ++half) {
        float sum = by_bias_[part][half];
        for (int distance = 1; distance < 4; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
        if (own_col() == 0) terms.in_bias.term(blockIdx.x)[part * Width + first_channel() + own_row() + 8 * half] = sum;
      }
    }
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
      by_out_[0][k / kSide].rounded().transposed().write(
          terms.out_weights.term<Bf16>(blockIdx.x) + k * Width + first_channel(), Width);
    }
    if constexpr (!kSpills) write_in_gradient<Width>(by_in_, terms.in_weights.term<Bf16>(blockIdx.x));
  }

  /// A block's last work. `number` is that of each of the `count` tiles that it has run.
  template <class Number>
  __device__ void multiply_spilled(const LayerTerms& terms, int count, const Number& number) {
    if constexpr (kSpills) spilled_.multiply(count, number, tiles_, terms.in_weights.term<Bf16>(blockIdx.x));
  }

 private:
  __device__ void put_front(int row, const Four& values, int tile) {
    tiles_.front.four(row, ByRows<Width>::col()) = narrowed(values);
    if constexpr (kSpills) spilled_.put_front(tile, row, narrowed(values));
  }

  template <class Tile>
  __device__ void start_entering(PartSums& parts, Sums (&by_core)[kSquares], const Tile& dy) const {
    using namespace warpgroup;
    const Biases<Width, Parts> biases = tiles_.biases[threadIdx.x / 4];
    for (int part = 0; part < Parts; ++part) parts[part][0] = parts[part][1] = Sums::by_rows(biases.values[part]);
    by_core[0] = by_core[1] = {};
    const auto in = factor_in<false>(tiles_.in_weights, first_row());
    const auto out = factor_in<true>(tiles_.out_weights, first_row());
    const auto inputs = factor_in<false>(tiles_.front);
    const auto by_outputs = factor_in<false>(dy);
    begin(parts, by_core);
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
#pragma unroll
      for (int part = 0; part < Parts; ++part)
        add_product<false, false>(parts[part], in.at(k, part * Width), inputs.at(k));
      add_product<true, false>(by_core, out.at(k), by_outputs.at(k));
    }
    commit();
  }

  /// Finds the result of `in` again, and the gradient by the core's result.
  template <class Tile>
  __device__ void enter(PartSums& parts, Sums (&by_core)[kSquares], const Tile& dy) const {
    if constexpr (kIsAsynchronous) {
      warpgroup::await(parts, by_core);
    } else {
      multiply_in(parts, tiles_.front, tiles_.biases[threadIdx.x / 4],
                  [&](int part, int k) { return tiles_.in_weights.first_at(part * Width + first_channel(), k); });
      by_core[0] = by_core[1] = {};
#pragma unroll
      for (int k = 0; k < Width; k += kSide) {
        const Fragment factors = tiles_.out_weights.first_transposed_at(k, first_channel());
        for (int square = 0; square < kSquares; ++square)
          by_core[square].add_product(factors, dy.second_at(square * kSide, k));
      }
    }
  }

  __device__ void add_in_gradients(const PartSums& parts, int tile) {
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      Fragment rounded[Parts];
#pragma unroll
      for (int part = 0; part < Parts; ++part) {
        for (int i = 0; i < 8; ++i) by_bias_[part][Sums::half_of(i)] += parts[part][square][i];
        rounded[part] = parts[part][square].rounded();
        tiles_.by_parts.put(part * Width + first_channel(), square * kSide, rounded[part]);
        if constexpr (kSpills) spilled_.put_by_part(tile, square, part, rounded[part]);
      }
      if constexpr (!kSpills) add_weight_gradient<Width>(by_in_, rounded, tiles_.front, square);
    }
  }

  /// Finds the gradient by the front.
  __device__ void start_leaving(Sums (&sums)[kSquares]) {
    if constexpr (kIsAsynchronous) {
      using namespace warpgroup;
      const auto in = factor_in<true>(tiles_.in_weights, first_row());
      const auto by_parts = factor_in<true>(tiles_.by_parts);
      begin(sums);
#pragma unroll
      for (int k = 0; k < Parts * Width; k += kSide) add_product<true, true>(sums, in.at(k), by_parts.at(k));
      commit();
    } else {
#pragma unroll
      for (int k = 0; k < Parts * Width; k += kSide) {
        const SecondFactor factors = tiles_.in_weights.second_transposed_at(k, first_channel());
        for (int square = 0; square < kSquares; ++square)
          sums[square].add_product(tiles_.by_parts.first_transposed_at(k, square * kSide), factors);
      }
      for (int square = 0; square < kSquares; ++square)
        tiles_.by_front.put(square * kSide, first_channel(), sums[square].rounded());
    }
  }

  __device__ void finish_leaving(Sums (&sums)[kSquares]) {
    warpgroup::await(sums);
    for (int square = 0; square < kSquares; ++square)
      tiles_.by_front.put(square * kSide, first_channel(), sums[square].rounded().transposed());
  }

  BackwardTiles<Width, Parts>& tiles_;
  SpilledProduct<Width, Parts> spilled_;
  float by_bias_[Parts][2] = {};
  Sums by_out_[1][Width / kSide] = {};
  Sums by_in_[kSpills ? 1 : Parts][kSpills ? 1 : Width / kSide] = {};
};

/// The matrices are nearly all of the bytes. Rounding their terms costs less precision than their bf16 factors have.
template <class Layer>
LayerTerms add_terms(PartialGradients& partials, const Layer& gradients, int blocks) {
  return {partials.add(gradients.norm, blocks), partials.add(gradients.in_weights, blocks, Precision::bf16),
          partials.add(gradients.in_bias, blocks), partials.add(gradients.out_weights, blocks, Precision::bf16),
          partials.add(gradients.out_bias, blocks)};
}

/// So that the terms of all blocks fit the workspace.
inline int most_backward_blocks(const Queue& queue, int width) {
  return static_cast<int>(queue.workspace_bytes / (sizeof(Bf16) * 4 * width * width + sizeof(float) * 128 * width));
}

}  // namespace quell::gpu::fused
