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
    const auto front = [&](int turn) {
      steps.front(tiles.input(turn), [&](int row, const Four& values) {
        tiles.front[turn & 1].four(row, ByRows<Width>::col()) = narrowed(values);
      });
    };
    const auto enter = [&](int turn) {
      Sums parts[Parts][kSquares];
      multiply_in(parts, tiles.front[turn & 1], biases_, [&](int part, int k) { return in_[part][k / kSide]; });
      steps.core(turn, parts, [&](const Fragment& result, int square) {
        tiles.core[turn & 1].put(first_channel(), square * kSide, result);
      });
    };
    // Warps that share a scheduler take the steps in different orders, so that one multiplies while the other does not.
    const bool starts_by_rows = Width <= 4 * kSide || __shfl_sync(~0U, warp(), 0) < 4;

    __syncthreads();
    for (int turn = 0; turn < Tiles::kAhead; ++turn) fetch(turn);
    for (int turn = 0; turn < count + 2; ++turn) {
      await_copies<Tiles::kAhead - 1>();
      __syncthreads();
      fetch(turn + Tiles::kAhead);
      if (starts_by_rows && turn < count) front(turn);
      if (turn >= 1 && turn <= count) enter(turn - 1);
      if (turn >= 2) {
        const auto residual = [&](int row) { return tiles.input(turn - 2).four(steps.residual(row), out_col()); };
        leave(tiles.core[turn & 1], residual, y, steps.targets(turn - 2));
      }
      if (!starts_by_rows && turn < count) front(turn);
    }
  }

 private:
  __device__ static int out_col() { return first_channel() + 2 * own_col(); }

  template <class Residual, class Target>
  __device__ void leave(const Tile<Width, kTileRows>& core, const Residual& residual, const TensorView& y,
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
      Four result = widened(residual(row));
      for (int i = 0; i < 4; ++i) result[i] += sums[eighth / 2][eighth % 2 * 2 + i / 2 * 4 + i % 2];
      if (const int to = target(row); to >= 0) group_at<Bf16, 4>(y, to, out_col()) = narrowed(result);
    }
  }

  Biases<Width, Parts> biases_;
  Four out_bias_;
  Fragment in_[Parts][Width / kSide];
  SecondFactor out_[Width / kSide];
};

}  // namespace quell::gpu::fused
