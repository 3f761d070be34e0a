// A tile is a frame, with rows of zeros after its bands. A warp has all the bands of its channels, so it mixes them
// without the others.
#include "gpu/fused/gated_backward.cuh"
#include "gpu/fused/gated_forward.cuh"

namespace quell::gpu::fused {

namespace {

constexpr int kOwnRows = kTileRows / kRowGroups;
enum Part { value, gate };
constexpr int kParts = 2;
using Mix = Tile<kMostBands, kMostBands>;

/// Gives the batch's row for each of a frame's tile; negative if there is none.
__device__ auto rows_of(int frame, int bands) {
  return [=](int row) { return row < bands ? frame * bands + row : -1; };
}

template <int Width>
__device__ void fetch_mix(Mix& mix, const TensorView& weights) {
  mix.fetch<2 * Width>(weights, rows_of(0, Mix::fetched_col() < weights.cols ? weights.rows : 0));
}

/// Calls `put` with each of the thread's rows and its values after the norm.
template <int Width, class Put>
__device__ void normalise(const RowTile<Width>& x, const Four& weight, float (&factors)[kOwnRows], const Put& put) {
  using Rows = ByRows<Width>;
#pragma unroll
  for (int own = 0; own < kOwnRows; ++own) {
    const int row = own * kRowGroups + Rows::group();
    Four values = widened(x.four(row, Rows::col()));
    factors[own] = Rows::norm_factor(values);
    for (int i = 0; i < 4; ++i) values[i] *= factors[own] * weight[i];
    put(row, values);
  }
}

/// 1 + mix * opened, for one square of the bands.
__device__ Sums mixed(const Fragment (&opened)[kSquares], const Mix& mix, int square) {
  Sums sums = Sums::by_rows({1, 1});
  for (int from = 0; from < kSquares; ++from)
    sums.add_product(opened[from], mix.second_at(square * kSide, from * kSide));
  return sums;
}

template <int Width>
struct AllForwardTiles : ForwardTiles<Width> {
  Mix mix;
};

/// For ForwardProducts. A block takes every so many frames.
template <int Width>
struct ForwardSteps {
  __device__ auto sources(int turn) const { return rows_of(own_task(turn), bands); }
  __device__ auto targets(int turn) const { return sources(turn); }
  __device__ static int residual(int row) { return row; }

  template <class Put>
  __device__ void front(const RowTile<Width>& x, const Put& put) const {
    float factors[kOwnRows];
    normalise(x, norm, factors, put);
  }

  template <class Take>
  __device__ void core(int /*turn*/, Sums (&parts)[kParts][kSquares], const Take& take) const {
    Fragment opened[kSquares];
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      for (float& each : parts[gate][square].values) each = quick_silu(each);
      opened[square] = parts[gate][square].rounded();
    }
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      Sums result = mixed(opened, mix, square);
      for (int i = 0; i < 8; ++i) result[i] *= parts[value][square][i];
      take(result.rounded(), square);
    }
  }

  int bands;
  Four norm;
  const Mix& mix;
};

template <int Width>
__global__ void __launch_bounds__(2 * Width, Width < 128 ? 256 / Width : 1)
    forward_kernel(ClipShape shape, TensorView x, const __grid_constant__ BandGateWeights layer, TensorView y) {
  extern __shared__ __align__(128) uint4 memory[];
  auto& tiles = *reinterpret_cast<AllForwardTiles<Width>*>(memory);
  await_earlier_kernels();
  fetch_mix<Width>(tiles.mix, layer.mix);
  const ForwardSteps<Width> steps{shape.bands, group_at<float, 4>(layer.norm, 0, ByRows<Width>::col()), tiles.mix};
  ForwardProducts<Width, kParts>(layer).run(own_count(shape.all_frames()), x, y, tiles, steps);
}

template <int Width>
struct AllBackwardTiles : BackwardTiles<Width, kParts> {
  RowTile<Width> x[2], dy[2];
  Mix mix;
};

struct BackwardJob {
  ClipShape shape;
  TensorView x, dy, dx;
  BandGateWeights layer;
  SpilledFactors spilled;
  LayerTerms terms;
  Terms mix;
};

/// Replaces the parts by the gradients by them, and gives `take` each square of the core's result.
template <class Take>
__device__ void gate_both_ways(Sums (&parts)[kParts][kSquares], const Sums (&by_core)[kSquares], const Mix& mix,
                               Sums (&by_mix)[kSquares][kSquares], const Take& take) {
  Fragment opened[kSquares], by_mixed[kSquares];
#pragma unroll
  for (int square = 0; square < kSquares; ++square) {
    Sums silu;
    for (int i = 0; i < 8; ++i) {
      const float sigmoid = quick_sigmoid(parts[gate][square][i]);
      silu[i] = parts[gate][square][i] * sigmoid;
      parts[gate][square][i] = silu[i] + (1 - silu[i]) * sigmoid;
    }
    opened[square] = silu.rounded();
  }
#pragma unroll
  for (int square = 0; square < kSquares; ++square) {
    Sums core = mixed(opened, mix, square);
    Sums gradient;
    for (int i = 0; i < 8; ++i) {
      const float input = cuda::std::exchange(parts[value][square][i], by_core[square][i] * core[i]);
      gradient[i] = by_core[square][i] * input;
      core[i] *= input;
    }
    by_mixed[square] = gradient.rounded();
    take(core.rounded(), square);
  }
  const Fragment by_mixed_across[kSquares] = {by_mixed[0].transposed(), by_mixed[1].transposed()};
#pragma unroll
  for (int from = 0; from < kSquares; ++from) {
    const SecondFactor opened_across = opened[from].transposed();
    Sums by_opened{};
    for (int to = 0; to < kSquares; ++to) {
      by_opened.add_product(by_mixed[to], mix.second_transposed_at(to * kSide, from * kSide));
      by_mix[to][from].add_product(by_mixed_across[to], opened_across);
    }
    for (int i = 0; i < 8; ++i) parts[gate][from][i] *= by_opened[i];
  }
}

/// For BackwardProducts. A block takes every so many frames.
template <int Width>
struct BackwardSteps {
  using Rows = ByRows<Width>;

  __device__ static int number(int turn) { return own_task(turn); }
  __device__ static int row_of(int own) { return own * kRowGroups + Rows::group(); }
  __device__ const RowTile<Width>& dy(int turn) const { return tiles.dy[turn & 1]; }

  __device__ void fetch(int turn) {
    tiles.x[turn & 1].template fetch<2 * Width>(job.x, rows_of(number(turn), job.shape.bands));
    tiles.dy[turn & 1].template fetch<2 * Width>(job.dy, rows_of(number(turn), job.shape.bands));
  }

  template <class Put>
  __device__ void front(int turn, float (&factors)[kOwnRows], const Put& put) const {
    normalise(tiles.x[turn & 1], norm, factors, put);
  }

  template <class Take>
  __device__ void core(int /*turn*/, Sums (&parts)[kParts][kSquares], Sums (&by_core)[kSquares], const Take& take) {
    gate_both_ways(parts, by_core, tiles.mix, by_mix, take);
  }

  __device__ void hold(int turn, HeldRows& held) const {
    for (int own = 0; own < kOwnRows; ++own) {
      held.x[own] = tiles.x[turn & 1].four(row_of(own), Rows::col());
      held.dy[own] = dy(turn).four(row_of(own), Rows::col());
    }
  }

  __device__ void back(int turn, const HeldRows& held) {
    Four dx[kOwnRows];
#pragma unroll
    for (int own = 0; own < kOwnRows; ++own) {
      const Four unit = Rows::scaled(widened(held.x[own]), held.factors[own]);
      const Four by_output = widened(held.dy[own]);
      Four by_unit = widened(tiles.by_front.four(row_of(own), Rows::col()));
      for (int i = 0; i < 4; ++i) {
        by_norm[i] += by_unit[i] * unit[i];
        by_unit[i] *= norm[i];
        by_out_bias[i] += by_output[i];
      }
      dx[own] = Rows::by_input(unit, held.factors[own], by_unit, by_output);
    }
    Rows::put(dx, job.dx, [&](int own) { return rows_of(number(turn), job.shape.bands)(row_of(own)); });
  }

  const BackwardJob& job;
  AllBackwardTiles<Width>& tiles;
  Four norm = group_at<float, 4>(job.layer.norm, 0, Rows::col());
  Sums by_mix[kSquares][kSquares] = {};
  Four by_norm{}, by_out_bias{};
};

template <int Width>
__global__ void __launch_bounds__(2 * Width) backward_kernel(const __grid_constant__ BackwardJob job) {
  extern __shared__ __align__(128) uint4 memory[];
  auto& tiles = *reinterpret_cast<AllBackwardTiles<Width>*>(memory);
  await_earlier_kernels();
  BackwardProducts<Width, kParts> products(job.layer, tiles, job.spilled);
  fetch_mix<Width>(tiles.mix, job.layer.mix);
  BackwardSteps<Width> steps{job, tiles};
  products.run(own_count(job.shape.all_frames()), steps);

  products.write(job.terms);
  ByRows<Width>::write(job.terms.norm, steps.by_norm);
  ByRows<Width>::write(job.terms.out_bias, steps.by_out_bias);
  write_total<Width / kSide>(job.mix.term(blockIdx.x), job.mix.size(), [&](float* terms) {
#pragma unroll
    for (int to = 0; to < kSquares; ++to) {
      for (int from = 0; from < kSquares; ++from) {
        steps.by_mix[to][from].write(terms + warp() * job.mix.size() + (to * kMostBands + from) * kSide, kMostBands,
                                     job.shape.bands - to * kSide);
      }
    }
  });
  products.multiply_spilled(job.terms, own_count(job.shape.all_frames()), [](int turn) { return own_task(turn); });
}

}  // namespace

Needs BandGate::needs(ClipShape shape, int width) {
  return with_width(width, [&](auto constant) {
    constexpr int kWidth = decltype(constant)::value;
    return Needs{compiled_for(backward_kernel<kWidth>) >= 80, sizeof(AllBackwardTiles<kWidth>),
                 shape.all_frames() * kTileRows};
  });
}

void BandGate::forward(const Queue& queue, const LayerCall& call) {
  with_width(call.input.cols, [&](auto constant) {
    constexpr int kWidth = decltype(constant)::value;
    launch(queue, forward_kernel<kWidth>,
           resident_blocks(queue, forward_kernel<kWidth>, kWidth, sizeof(AllForwardTiles<kWidth>),
                           call.shape.all_frames()),
           call.shape, call.input, BandGateWeights::of(call.parameters), call.output);
  });
}

void BandGate::backward(const Queue& queue, const LayerCall& call, const LayerGradients& gradients,
                        const SpilledFactors& spilled) {
  const auto totals = BandGateWeights::of(gradients.parameters);
  with_width(call.input.cols, [&](auto constant) {
    constexpr int kWidth = decltype(constant)::value;
    const LaunchShape grid = resident_blocks(queue, backward_kernel<kWidth>, kWidth, sizeof(AllBackwardTiles<kWidth>),
                                             call.shape.all_frames(), most_backward_blocks(queue, kWidth));
    const int blocks = grid.blocks.x;
    PartialGradients partials(queue);
    launch(queue, backward_kernel<kWidth>, grid,
           BackwardJob{call.shape, call.input, gradients.output, gradients.input, BandGateWeights::of(call.parameters),
                       spilled, add_terms(partials, totals, blocks), partials.add(totals.mix, blocks)});
    partials.sum();
  });
}

}  // namespace quell::gpu::fused
