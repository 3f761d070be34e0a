#pragma once

#include "gpu/fused/hopper/instructions.cuh"
#include "nnet/tensor_view.h"

// The main loop of a bf16 matrix product. One thread streams the operands of a tile through a ring of stages in shared
// memory, and the block's first two warpgroups multiply them, 64 rows each.

namespace quell::gpu::hopper {

constexpr int kTileRows = 2 * Box::kSide;
constexpr int kMultiplierWarps = 2 * kWarpgroup / kWarp;

struct ProductShape {
  int rows, cols;
  int steps;  ///< The depth, in boxes.
};

/// A position in the ring.
template <int Stages>
struct Turn {
  int stage = 0;
  uint32_t parity = 0;

  __device__ void advance() {
    if (++stage < Stages) return;
    stage = 0;
    parity ^= 1;
  }
};

/// If `Paired`, the block is one of a cluster of two whose tiles have the same columns. Each then loads half of the
/// second operand for both.
template <Transposed Kind, int TileCols, int Stages, bool Paired>
class Pipeline {
 public:
  struct Stage {
    Box a[kTileRows / Box::kSide], b[TileCols / Box::kSide];
  };

  /// By one thread, before a barrier of the block or pair.
  __device__ void init() {
    for (int stage = 0; stage < Stages; ++stage) {
      filled_[stage].init(1);
      emptied_[stage].init(kBlocks * kMultiplierWarps);
    }
    Barrier::publish();
  }

  /// Loads the steps from `first` to `end` of the tile at `row`, `col`, as stages come free.
  __device__ void stream(const CUtensorMap& a, const CUtensorMap& b, int row, int col, int first, int end,
                         Stage* stages, Turn<Stages>& turn) {
    constexpr int kOwnBoxes = TileCols / Box::kSide / kBlocks;
    const int first_box = blockIdx.x % kBlocks * kOwnBoxes;
#pragma unroll 1
    for (int depth = first * Box::kSide; depth < end * Box::kSide; depth += Box::kSide, turn.advance()) {
      Stage& stage = stages[turn.stage];
      Barrier& filled = filled_[turn.stage];
      emptied_[turn.stage].wait(turn.parity ^ 1);
      filled.arrive_expecting(sizeof(Stage));
      for (int box = 0; box < kTileRows / Box::kSide; ++box) {
        const int across = row + box * Box::kSide;
        stage.a[box].load(a, kASumsDown ? depth : across, kASumsDown ? across : depth, filled);
      }
      for (int i = 0; i < kOwnBoxes; ++i) {
        const int across = col + (first_box + i) * Box::kSide;
        stage.b[first_box + i].template load<Paired>(b, kBSumsDown ? depth : across, kBSumsDown ? across : depth,
                                                     filled);
      }
    }
  }

  /// The sums over the next `steps` stages, which are at least one.
  __device__ Accumulator<TileCols> multiply(int steps, const Stage* stages, Turn<Stages>& turn) {
    const int warpgroup = warp_index() / (kWarpgroup / kWarp);
    Accumulator<TileCols> sums{};
    __builtin_assume(steps > 0);  // A path round the loop would make the assembler wait after every product.
    int previous = 0;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, turn.advance()) {
      const Stage& stage = stages[turn.stage];
      filled_[turn.stage].wait(turn.parity);
      sums.start_product(Operand<kASumsDown>(stage.a[warpgroup]), Operand<kBSumsDown>(stage.b[0]));
      // This stage's products stay in flight while the one before is handed back.
      sums.template wait<1>();
      if (step > 0) hand_back(previous);
      previous = turn.stage;
    }
    sums.template wait<0>();
    hand_back(previous);
    return sums;
  }

 private:
  static constexpr bool kASumsDown = Kind == Transposed::tn;
  static constexpr bool kBSumsDown = Kind != Transposed::nt;
  static constexpr int kBlocks = Paired ? 2 : 1;

  __device__ void hand_back(int stage) {
    const unsigned lane = threadIdx.x % kWarp;
    if (lane >= kBlocks) return;
    if constexpr (Paired) {
      emptied_[stage].arrive_in_block(lane);
    } else {
      emptied_[stage].arrive();
    }
  }

  Barrier filled_[Stages], emptied_[Stages];
};

}  // namespace quell::gpu::hopper
