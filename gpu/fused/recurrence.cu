// A block takes a track, which is four bands of one clip, and walks through it in tiles of eight steps of the scan. The
// rows of a tile are in the order that gives each lane all the steps of one band, so the scan stays in its registers.
#include "gpu/fused/gated_backward.cuh"
#include "gpu/fused/gated_forward.cuh"

namespace quell::gpu::fused {

namespace {

constexpr int kBands = 4;
constexpr int kSteps = kTileRows / kBands;
constexpr int kTaps = RecurrenceWeights::kTaps;
/// A tile of the input also has the two steps before.
constexpr int kWideRows = (kSteps + kTaps - 1) * kBands;
constexpr int kOwnSteps = 4;  // Of a thread, by rows.
enum Part { value, gate, output_gate };
constexpr int kParts = 3;

__device__ int row_of(int step, int band) { return step / 2 * 8 + band * 2 + step % 2; }
/// Where a lane's sums have a step of its first or its second channel.
__device__ int index_of(int step, int half) { return step / 2 % 2 * 4 + half * 2 + step % 2; }

// Tile k convolves the inputs up to step 8 k + 7, which gives the scan's steps up to `lead` before that.
struct Walk {
  Walk(ClipShape clips, const Recurrence& layer)
      : shape(clips),
        recurrence(layer),
        groups(divide_up(shape.bands, kBands)),
        tracks(shape.clips * groups),
        tiles(divide_up(shape.frames + layer.lead, kSteps)),
        step_rows(layer.scan.direction == Direction::forward ? shape.bands : -shape.bands) {}

  ClipShape shape;
  Recurrence recurrence;
  int groups, tracks, tiles;
  int step_rows;  ///< From one step of the scan to the next.
};

class Track {
 public:
  __device__ Track(const Walk& walk, int index) : walk_(walk) {
    const int band = index % walk.groups * kBands;
    bands_ = walk.shape.bands - band;
    first_row_ = walk.shape.row(index / walk.groups, walk.recurrence.scan.frame_at(0, walk.shape.frames), band);
  }

  /// For a tile that starts at a step, gives the batch's row for each of its own; negative if there is none.
  __device__ auto rows_from(int first_step) const {
    return [this, first_step](unsigned row) {
      const int step = first_step + row / 8 * 2 + row % 2;
      const int band = row % 8 / 2;
      // Without branches, which would keep the copies and stores of a tile apart.
      const bool exists = (static_cast<unsigned>(step) < walk_.shape.frames) & (band < bands_);
      return (first_row_ + step * walk_.step_rows + band) | (exists ? 0 : -1);
    };
  }

 private:
  const Walk& walk_;
  int bands_, first_row_;
};

/// The norm and the convolution, by rows.
template <int Width>
struct Front {
  using Rows = ByRows<Width>;

  __device__ Front(const RecurrenceWeights& layer, const Scan& scan) {
    const Four norm = group_at<float, 4>(layer.norm, 0, Rows::col());
    for (int tap = 0; tap < kTaps; ++tap) {
      taps[tap] = group_at<float, 4>(layer.taps, scan.frame_at(tap, kTaps), Rows::col());
      for (int i = 0; i < 4; ++i) taps[tap][i] *= norm[i];
    }
  }

  __device__ static int first_step() { return Rows::group() / kBands * kOwnSteps; }
  /// That of one of the thread's steps.
  __device__ static int row(int step) { return row_of(first_step(), Rows::group() % kBands) + row_of(step, 0); }

  /// Calls `put` with each of the thread's rows and its values. Leaves the norm's factors of the latest inputs.
  template <class Put>
  __device__ void run(const RowTile<Width, kWideRows>& x, float (&factors)[kOwnSteps], const Put& put) const {
    Four units[kOwnSteps + kTaps - 1];
#pragma unroll
    for (int step = 0; step < kOwnSteps + kTaps - 1; ++step) {
      const Four input = widened(x.four(row(step), Rows::col()));
      const float factor = Rows::norm_factor(input);
      units[step] = Rows::scaled(input, factor);
      if (step >= kTaps - 1) factors[step - (kTaps - 1)] = factor;
    }
#pragma unroll
    for (int step = 0; step < kOwnSteps; ++step) {
      Four sum{};
      for (int tap = 0; tap < kTaps; ++tap) {
        for (int i = 0; i < 4; ++i) sum[i] += taps[tap][i] * units[step + tap][i];
      }
      put(row(step), sum);
    }
  }

  Four taps[kTaps];  ///< In the scan's order, with the norm's weight multiplied in.
};

/// The state of the lane's two channels at the start of a tile.
template <int Width>
__device__ float2& kept_state(const Walk& walk, int track, int tile) {
  return reinterpret_cast<float2*>(
      walk.recurrence.states)[(int64_t{track} * walk.tiles + tile) * 2 * Width + threadIdx.x];
}

/// A step before the first keeps its gate shut.
__device__ float opened(float gate_input, int step, bool starts_early) {
  return step == 0 && starts_early ? 0 : exact_sigmoid(gate_input);
}

/// For ForwardProducts: one track.
template <int Width>
struct ForwardSteps {
  __device__ int lead() const { return walk.recurrence.lead; }
  __device__ auto sources(int tile) const { return track.rows_from(tile * kSteps - (kTaps - 1)); }
  __device__ auto targets(int tile) const { return track.rows_from(tile * kSteps - lead()); }
  __device__ int residual(int row) const { return row_of(row / 8 * 2 + row % 2 + kTaps - 1 - lead(), row % 8 / 2); }

  template <class Put>
  __device__ void front(const RowTile<Width, kWideRows>& x, const Put& put) const {
    float factors[kOwnSteps];
    weights.run(x, factors, put);
  }

  template <class Take>
  __device__ void core(int tile, Sums (&parts)[kParts][kSquares], const Take& take) {
    kept_state<Width>(walk, index, tile) = {state[0], state[1]};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      for (int half = 0; half < 2; ++half) {
        const auto at = [&](Part part) -> float& { return parts[part][step / 4][index_of(step, half)]; };
        state[half] += opened(at(gate), step, tile < lead()) * (at(value) - state[half]);
        at(output_gate) = state[half] * quick_silu(at(output_gate));
      }
    }
    for (int square = 0; square < kSquares; ++square) take(parts[output_gate][square].rounded(), square);
  }

  const Walk& walk;
  const Front<Width>& weights;
  int index;
  Track track{walk, index};
  float state[2] = {};
};

template <int Width>
using AllForwardTiles = ForwardTiles<Width, kWideRows>;

template <int Width>
__global__ void __launch_bounds__(2 * Width)
    forward_kernel(const __grid_constant__ Walk walk, TensorView x, const __grid_constant__ RecurrenceWeights layer,
                   TensorView y) {
  extern __shared__ __align__(128) uint4 memory[];
  await_earlier_kernels();
  const Front<Width> front(layer, walk.recurrence.scan);
  const ForwardProducts<Width, kParts> products(layer);
  for (int index = blockIdx.x; index < walk.tracks; index += gridDim.x) {
    ForwardSteps<Width> steps{walk, front, index};
    products.run(walk.tiles, x, y, *reinterpret_cast<AllForwardTiles<Width>*>(memory), steps);
  }
}

template <int Width>
struct AllBackwardTiles : BackwardTiles<Width, kParts> {
  RowTile<Width, kWideRows> x[2];
  RowTile<Width, kWideRows> dy[2];             ///< From the scan's first step in the tile on.
  Front<Width> fronts[ByRows<Width>::kLanes];  ///< For each four columns.
};

struct BackwardJob {
  Walk walk;
  TensorView x, dy, dx;
  RecurrenceWeights layer;
  SpilledFactors spilled;
  LayerTerms terms;
  Terms taps;
};

/// Runs the scan through a tile again, and back. Replaces the parts by the gradients by them, and gives `take` each
/// square of the core's result.
template <class Take>
__device__ void scan_both_ways(Sums (&parts)[kParts][kSquares], Sums (&by_core)[kSquares], float2 kept,
                               bool starts_early, float (&by_state)[2], const Take& take) {
  float state[2] = {kept.x, kept.y};
#pragma unroll
  for (int square = 0; square < kSquares; ++square) {
    Sums core;
#pragma unroll
    for (int step = 4 * square; step < 4 * square + 4; ++step) {
      for (int half = 0; half < 2; ++half) {
        const int i = index_of(step, half);
        const float rate = parts[gate][square][i] = opened(parts[gate][square][i], step, starts_early);
        state[half] += rate * (parts[value][square][i] - state[half]);
        parts[value][square][i] -= state[half];
        const float sigmoid = quick_sigmoid(parts[output_gate][square][i]);
        const float silu = parts[output_gate][square][i] * sigmoid;
        core[i] = state[half] * silu;
        parts[output_gate][square][i] = by_core[square][i] * state[half] * (silu + (1 - silu) * sigmoid);
        by_core[square][i] *= silu;
      }
    }
    take(core.rounded(), square);
  }
#pragma unroll
  for (int step = kSteps - 1; step >= 0; --step) {
    for (int half = 0; half < 2; ++half) {
      const auto at = [&](Part part) -> float& { return parts[part][step / 4][index_of(step, half)]; };
      by_state[half] += by_core[step / 4][index_of(step, half)];
      const float by_value = by_state[half] * at(gate);
      at(gate) = by_value * at(value);
      at(value) = by_value;
      by_state[half] -= by_value;
    }
  }
}

/// For BackwardProducts: one track, from its last tile to its first.
template <int Width>
struct BackwardSteps {
  using Rows = ByRows<Width>;
  using Front = fused::Front<Width>;

  __device__ int tile(int turn) const { return job.walk.tiles - 1 - turn; }
  __device__ int lead() const { return job.walk.recurrence.lead; }
  __device__ int number(int turn) const { return index * job.walk.tiles + turn; }
  __device__ const RowTile<Width, kWideRows>& dy(int turn) const { return tiles.dy[turn & 1]; }

  __device__ void fetch(int turn) {
    tiles.x[turn & 1].template fetch<2 * Width>(job.x, track.rows_from(tile(turn) * kSteps - (kTaps - 1)));
    tiles.dy[turn & 1].template fetch<2 * Width>(job.dy, track.rows_from(tile(turn) * kSteps - lead()));
  }

  template <class Put>
  __device__ void front(int turn, float (&factors)[kOwnSteps], const Put& put) {
    kept = kept_state<Width>(job.walk, index, tile(turn));
    Front(tiles.fronts[Rows::col() / 4]).run(tiles.x[turn & 1], factors, put);
  }

  template <class Take>
  __device__ void core(int turn, Sums (&parts)[kParts][kSquares], Sums (&by_core)[kSquares], const Take& take) {
    scan_both_ways(parts, by_core, kept, tile(turn) < lead(), by_state, take);
  }

  __device__ void hold(int turn, HeldRows& held) const {
#pragma unroll
    for (int step = 0; step < kOwnSteps; ++step) {
      held.x[step] = tiles.x[turn & 1].four(Front::row(step + kTaps - 1), Rows::col());
      held.dy[step] = dy(turn).four(lead() == 0 ? Front::row(step) : Front::row(step + 1), Rows::col());
    }
  }

  __device__ void back(int turn, const HeldRows& held) {
    const Front weights = tiles.fronts[Rows::col() / 4];
    Four by_front[kOwnSteps + kTaps - 1], dx[kOwnSteps];
#pragma unroll
    for (int step = 0; step < kOwnSteps + kTaps - 1; ++step) {
      const bool is_later = step >= kOwnSteps && Front::first_step() > 0;
      Group<Bf16, 4> values = tiles.by_front.four(Front::row(step) % kTileRows, Rows::col());
      if (is_later) values = cuda::std::exchange(later[step % kOwnSteps % (kTaps - 1)], values);
      by_front[step] = widened(values);
    }
#pragma unroll
    for (int step = 0; step < kOwnSteps; ++step) {
      const Four unit = Rows::scaled(widened(held.x[step]), held.factors[step]);
      const Four by_output = widened(held.dy[step]);
      Four by_unit{};
      for (int i = 0; i < 4; ++i) {
        for (int tap = 0; tap < kTaps; ++tap) {
          by_unit[i] += weights.taps[tap][i] * by_front[step + kTaps - 1 - tap][i];
          by_taps[tap][i] += unit[i] * by_front[step + kTaps - 1 - tap][i];
        }
        by_out_bias[i] += by_output[i];
      }
      dx[step] = Rows::by_input(unit, held.factors[step], by_unit, by_output);
    }
    Rows::put(dx, job.dx, [&](int step) { return track.rows_from(tile(turn) * kSteps)(Front::row(step)); });
  }

  const BackwardJob& job;
  AllBackwardTiles<Width>& tiles;
  Four (&by_taps)[kTaps];  ///< With the norm's weight in them.
  Four& by_out_bias;
  int index;
  Track track{job.walk, index};
  float2 kept{};
  float by_state[2] = {};
  Group<Bf16, 4> later[kTaps - 1] = {};  ///< The gradient by the front, in the first steps of the tile after.
};

template <int Width>
__global__ void __launch_bounds__(2 * Width) backward_kernel(const __grid_constant__ BackwardJob job) {
  using Rows = ByRows<Width>;
  extern __shared__ __align__(128) uint4 memory[];
  auto& tiles = *reinterpret_cast<AllBackwardTiles<Width>*>(memory);
  const Walk& walk = job.walk;
  await_earlier_kernels();
  BackwardProducts<Width, kParts> products(job.layer, tiles, job.spilled);
  if (Rows::group() == 0) tiles.fronts[Rows::col() / 4] = Front<Width>(job.layer, walk.recurrence.scan);
  Four by_taps[kTaps] = {};
  Four by_out_bias{};
  for (int index = blockIdx.x; index < walk.tracks; index += gridDim.x) {
    BackwardSteps<Width> steps{job, tiles, by_taps, by_out_bias, index};
    products.run(walk.tiles, steps);
  }

  products.write(job.terms);
  Rows::write(job.terms.out_bias, by_out_bias);
  const Four norm = group_at<float, 4>(job.layer.norm, 0, Rows::col());
  Four by_norm{};
#pragma unroll
  for (int tap = 0; tap < kTaps; ++tap) {
    const int row = walk.recurrence.scan.frame_at(tap, kTaps);
    const Four weights = group_at<float, 4>(job.layer.taps, row, Rows::col());
    for (int i = 0; i < 4; ++i) {
      by_norm[i] += weights[i] * by_taps[tap][i];
      by_taps[tap][i] *= norm[i];
    }
    Rows::write(job.taps, by_taps[tap], row);
  }
  Rows::write(job.terms.norm, by_norm);
  products.multiply_spilled(job.terms, own_count(walk.tracks) * walk.tiles,
                            [&](int turn) { return own_task(turn / walk.tiles) * walk.tiles + turn % walk.tiles; });
}

}  // namespace

Needs Recurrence::needs(ClipShape shape, int width) const {
  const Walk walk{shape, *this};
  return with_width(width, [&](auto constant) {
    constexpr int kWidth = decltype(constant)::value;
    return Needs{compiled_for(backward_kernel<kWidth>) >= 80, sizeof(AllBackwardTiles<kWidth>),
                 walk.tracks * walk.tiles * kTileRows};
  });
}

void Recurrence::forward(const Queue& queue, const LayerCall& call) const {
  const Walk walk{call.shape, *this};
  with_width(call.input.cols, [&](auto constant) {
    constexpr int kWidth = decltype(constant)::value;
    launch(queue, forward_kernel<kWidth>,
           resident_blocks(queue, forward_kernel<kWidth>, kWidth, sizeof(AllForwardTiles<kWidth>), walk.tracks), walk,
           call.input, RecurrenceWeights::of(call.parameters), call.output);
  });
}

void Recurrence::backward(const Queue& queue, const LayerCall& call, const LayerGradients& gradients,
                          const SpilledFactors& spilled) const {
  const Walk walk{call.shape, *this};
  const auto totals = RecurrenceWeights::of(gradients.parameters);
  with_width(call.input.cols, [&](auto constant) {
    constexpr int kWidth = decltype(constant)::value;
    const LaunchShape grid = resident_blocks(queue, backward_kernel<kWidth>, kWidth, sizeof(AllBackwardTiles<kWidth>),
                                             walk.tracks, most_backward_blocks(queue, kWidth));
    const int blocks = grid.blocks.x;
    PartialGradients partials(queue);
    launch(queue, backward_kernel<kWidth>, grid,
           BackwardJob{walk, call.input, gradients.output, gradients.input, RecurrenceWeights::of(call.parameters),
                       spilled, add_terms(partials, totals, blocks), partials.add(totals.taps, blocks)});
    partials.sum();
  });
}

}  // namespace quell::gpu::fused
