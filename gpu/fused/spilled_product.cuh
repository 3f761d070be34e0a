#pragma once

#include "gpu/fused/gated_layer.cuh"

// From width 128 on, the gradient of `in`'s weights does not fit the registers beside the rest of a backward pass. So a
// block writes the two factors of each tile to memory, and multiplies them when it has done all else.

namespace quell::gpu::fused {

template <int Width, int Parts>
class SpilledProduct {
 public:
  static constexpr int kThreads = 2 * Width;

  __device__ explicit SpilledProduct(const SpilledFactors& memory) : memory_(memory) {}

  __device__ void put_front(int tile, int row, const Group<Bf16, 4>& values) const {
    group_at<Bf16, 4>(memory_.front, tile * kTileRows + row, ByRows<Width>::col()) = values;
  }

  /// Fragments stay as they are, since the thread that writes one also reads it.
  __device__ void put_by_part(int tile, int square, int part, const Fragment& values) const {
    by_parts_of(tile)[square][part][threadIdx.x] = {values};
  }

  /// Sums over `count` tiles, whose numbers `tile_at` gives, into `term`. It overwrites `shared`.
  template <class Shared, class TileAt>
  __device__ void multiply(int count, const TileAt& tile_at, Shared& shared, Bf16* term) const {
    constexpr size_t kRoom = sizeof(Shared);
    constexpr int kStages = kRoom / sizeof(Stage);
    auto* const stages = reinterpret_cast<Stage*>(&shared);
    const auto fetch = [&](int turn) {
      // The latest tiles first, while the cache still has them.
      if (turn < count) fetch_tile(tile_at(count - 1 - turn), stages[turn % kStages]);
      commit_copies();
    };
    Sums sums[Parts][Width / kSide] = {};
    __syncthreads();
    for (int turn = 0; turn < kStages - 1; ++turn) fetch(turn);
    for (int turn = 0; turn < count; ++turn) {
      await_copies<kStages - 2>();
      meet<Width>();
      fetch(turn + kStages - 1);
      const Stage& stage = stages[turn % kStages];
#pragma unroll
      for (int square = 0; square < kSquares; ++square) {
        Fragment by_parts[Parts];
        for (int part = 0; part < Parts; ++part)
          by_parts[part] = Slot(stage.by_parts[square][part][threadIdx.x]).values;
        add_weight_gradient<Width>(sums, by_parts, stage.front, square);
      }
      if constexpr (uses_warpgroups(Width)) warpgroup::await(sums);
    }
    write_in_gradient<Width>(sums, term);
  }

 private:
  struct alignas(16) Slot {
    Fragment values;
  };
  using Slots = Slot[kSquares][Parts][kThreads];
  struct Stage {
    Slots by_parts;
    RowTile<Width> front;
  };

  __device__ Slots& by_parts_of(int tile) const { return static_cast<Slots*>(memory_.by_parts)[tile]; }

  __device__ void fetch_tile(int tile, Stage& stage) const {
    stage.front.template fetch<kThreads>(memory_.front, [=](int row) { return tile * kTileRows + row; });
#pragma unroll
    for (int index = 0; index < kSquares * Parts; ++index) {
      start_copy(&by_parts_of(tile)[index / Parts][index % Parts][threadIdx.x],
                 __cvta_generic_to_shared(&stage.by_parts[index / Parts][index % Parts][threadIdx.x]));
    }
  }

  const SpilledFactors& memory_;
};

}  // namespace quell::gpu::fused
