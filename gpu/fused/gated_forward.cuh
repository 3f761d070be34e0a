#pragma once

#include "gpu/fused/gated_layer.cuh"

// The forward pass of the layers of gated_layer.cuh.

namespace quell::gpu::fused {

/// A tile is at work for three turns, and its input is copied during the two before.
template <int Width, int InputRows = kTileRows>
struct ForwardTiles {
  static constexpr int kAhead = 2;
  static constexpr int kStages = kAhead + 3;

  __device__ RowTile<Width, InputRows>& input(unsigned turn) { return inputs[turn % kStages]; }

  RowTile<Width, InputRows> inputs[kStages];
  RowTile<Width> front[2];
  Tile<Width, kTileRows> core[2];  ///< With a row for each channel.
};

/// The two products of a forward pass, with the warp's weights in registers.
template <int Width, int Parts>
class ForwardProducts {
 public:
  template <class Layer>
  __device__ explicit ForwardProducts(const Layer& layer)
      : biases_(layer.in_bias), out_bias_(group_at<float, 4>(layer.out_bias, 0, out_col())) {
    const int row = first_channel() + own_row();
    // In this order of the outputs, a lane has four neighbouring channels once its sums are transposed.
    const int out_row = first_channel() + own_row() / 2 * 4 + own_row() % 2;
#pragma unroll
    for (int k = 0; k < Width; k += kSide) {
      for (int part = 0; part < Parts; ++part) {
        in_[part][k / kSide] = fragment_of(layer.in_weights, part * Width + row, part * Width + row + 8, k);
      }
      out_[k / kSide] = fragment_of(layer.out_weights, out_row, out_row + 2, k);
    }
  }

  /// Takes `count` tiles through a layer's `steps`. Between two barriers, three tiles each go one step further.
  ///
  ///   sources   for a turn, gives the row of x for each row of the tile's input;  targets  the same for y
  ///   front     calls `put` with each of the thread's rows of the front
  ///   core      takes the parts, and calls `take` with each square of its result
  ///   residual  gives the row of the tile's input that a row of its output adds
  template <class Tiles, class Steps>
  __device__ void run(int count, const TensorView& x, const TensorView& y, Tiles& tiles, Steps& steps) const {
    const auto fetch = [&](int turn) {
      if (turn < count) tiles.input(turn).template fetch<2 * Width>(x, steps.sources(turn));
      commit_copies();
    };
    __syncthreads();
    for (int turn = 0; turn < Tiles::kAhead; ++turn) fetch(turn);
    // The first and last turns also work on tiles that do not exist, since a branch would hold up Hopper's products.
    for (int turn = 0; turn < count + 2; ++turn) {
      await_copies<Tiles::kAhead - 1>();
      meet<Width>();
      Sums outputs[kSquares], parts[Parts][kSquares];
      start_leaving(outputs, tiles.core[turn & 1]);
      start_entering(parts, tiles.front[~turn & 1]);
      fetch(turn + Tiles::kAhead);

      if constexpr (kIsAsynchronous) warpgroup::await<1>(outputs);
      const auto residual = [&](int row) { return tiles.input(turn - 2).four(steps.residual(row), out_col()); };
      leave(outputs, residual, y, [&](int row) { return steps.targets(turn - 2)(row) | (turn < 2 ? -1 : 0); });

      steps.front(tiles.input(turn), [&](int row, const Four& values) {
        tiles.front[turn & 1].four(row, ByRows<Width>::col()) = narrowed(values);
      });

      if constexpr (kIsAsynchronous) warpgroup::await(parts);
      if (turn < 1 || turn > count) continue;
      steps.core(turn - 1, parts, [&](const Fragment& result, int square) {
        tiles.core[~turn & 1].put(first_channel(), square * kSide, result);
      });
    }
  }

 private:
  static constexpr bool kIsAsynchronous = uses_warpgroups(Width);

  __device__ static int out_col() { return first_channel() + 2 * own_col(); }

  __device__ void start_entering(Sums (&parts)[Parts][kSquares], const RowTile<Width>& front) const {
    if constexpr (kIsAsynchronous) {
      for (int part = 0; part < Parts; ++part) parts[part][0] = parts[part][1] = Sums::by_rows(biases_.values[part]);
      const auto inputs = warpgroup::factor_in<false>(front);
      warpgroup::begin(parts);
#pragma unroll
      for (int k = 0; k < Width; k += kSide) {
#pragma unroll
        for (int part = 0; part < Parts; ++part)
          warpgroup::add_product<false>(parts[part], in_[part][k / kSide], inputs.at(k));
      }
      warpgroup::commit();
    } else {
      multiply_in(parts, front, biases_, [&](int part, int k) { return in_[part][k / kSide]; });
    }
  }

  __device__ void start_leaving(Sums (&outputs)[kSquares], const Tile<Width, kTileRows>& core) const {
    outputs[0] = outputs[1] = {};
    if constexpr (kIsAsynchronous) {
      const auto inputs = warpgroup::factor_in<true>(core);
      warpgroup::begin(outputs);
#pragma unroll
      for (int k = 0; k < Width; k += kSide) warpgroup::add_product<true>(outputs, out_[k / kSide], inputs.at(k));
      warpgroup::commit();
    } else {
#pragma unroll
      for (int k = 0; k < Width; k += kSide) {
        for (int square = 0; square < kSquares; ++square)
          outputs[square].add_product(out_[k / kSide], core.second_transposed_at(k, square * kSide));
      }
    }
  }

  template <class Residual, class Target>
  __device__ void leave(const Sums (&outputs)[kSquares], const Residual& residual, const TensorView& y,
                        const Target& target) const {
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      const Fragment by_rows = outputs[square].rounded().transposed();
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int row = square * kSide + 8 * half + own_row();
        const Four product = widened(Group<Bf16, 4>{by_rows.pairs[half], by_rows.pairs[half + 2]});
        Four result = widened(residual(row));
        for (int i = 0; i < 4; ++i) result[i] += product[i] + out_bias_[i];
        if (const int to = target(row); to >= 0) group_at<Bf16, 4>(y, to, out_col()) = narrowed(result);
      }
    }
  }

  Biases<Width, Parts> biases_;
  Four out_bias_;
  Fragment in_[Parts][Width / kSide];
  Fragment out_[Width / kSide];
};

}  // namespace quell::gpu::fused
