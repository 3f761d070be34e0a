// A warpgroup takes two frames at a time. The mix across bands is then one more product, by a matrix that has the
// mix twice on its diagonal.

#include "gpu/hopper/by_channels.cuh"
#include "gpu/hopper/by_rows.cuh"
#include "gpu/hopper/fused_halves.h"
#include "gpu/hopper/partial_gradients.h"

namespace quell::gpu::hopper {
namespace {

using namespace band;

struct Weights {
  Box value, gate, mix, out;  ///< The first two are the halves of the input layer, which give a and b.
};

template <class Boxes, int Groups>
struct Storage {
  static constexpr int kGroups = Groups;
  Weights weights;
  Boxes boxes[Groups];
  float norm[kWidth];

  __device__ void load(const BandHalf& half) {
    load_weights(weights.value, half.in_weights, 0, 0);
    load_weights(weights.gate, half.in_weights, kWidth, 0);
    load_weights(weights.out, half.out_weights, 0, 0);
    constexpr int kAcross = kTileRows / Box::kChunk;
    for (int i = threadIdx.x; i < kTileRows * kAcross; i += blockDim.x) {
      const int row = i / kAcross;
      const int col = i % kAcross * Box::kChunk;
      weights.mix.chunk(row, i % kAcross) =
          row / kBands == col / kBands ? group_at<Bf16, Box::kChunk>(half.mix, row % kBands, col % kBands) : Chunk{};
    }
    if (threadIdx.x < kWidth) norm[threadIdx.x] = half.norm.floats()[threadIdx.x];
    show_to_tensor_cores();
    __syncthreads();
  }
};

__device__ float quick_tanh(float x) {
  float y = 0;
  asm("tanh.approx.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}

struct Silu {
  Slice value, slope;

  /// By sigmoid(x) = (1 + tanh(x / 2)) / 2, which takes one special function instead of two.
  __device__ explicit Silu(const Slice& x) {
    const auto sigmoid_of = [](Pair pair) {
      const float2 wide = __bfloat1622float2(pair);
      return __floats2bfloat162_rn(0.5F + 0.5F * quick_tanh(0.5F * wide.x), 0.5F + 0.5F * quick_tanh(0.5F * wide.y));
    };
    const Slice sigmoid = Slice::map(sigmoid_of, x);
    value = x * sigmoid;
    slope = multiply_add(value, multiply_add(sigmoid, Slice::of_channels(-1, -1), Slice::of_channels(1, 1)), sigmoid);
  }
};

__device__ TileRows rows_of(int tile, const TensorView& x) { return {tile * kTileRows, 1, x.rows - tile * kTileRows}; }

struct ForwardBoxes {
  Box first;   ///< The normed input, then the gated values.
  Box second;  ///< silu(b), then the change.
};
using ForwardStorage = Storage<ForwardBoxes, 4>;

__global__ void __launch_bounds__(ForwardStorage::kGroups* kWarpgroup, 1)
    band_half_kernel(TensorView x, BandHalf half, TensorView y) {
  extern __shared__ Box memory[];
  auto& shared = *reinterpret_cast<ForwardStorage*>(memory);
  const Weights& weights = shared.weights;
  const Worker worker;
  const ByRows by_rows(worker, shared.norm);
  const ByChannels by_channels(worker);
  ForwardBoxes& boxes = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.load(half);
  const Slice value_bias = by_channels.own(half.in_bias.floats());
  const Slice gate_bias = by_channels.own(half.in_bias.floats() + kWidth);
  const Slice out_bias = by_channels.own(half.out_bias.floats());

  for (int tile = worker.index(); tile * kTileRows < x.rows; tile += Worker::count()) {
    const ByRows::Values input = by_rows.read(x, rows_of(tile, x));
    by_rows.prefetch_rows(x, (tile + Worker::count()) * kTileRows);
    by_rows.store_normed(boxes.first, input);
    worker.sync_for_products();
    const Sums gates = product(Along(weights.gate), Along(boxes.first));
    by_channels.fill(boxes.second, [&](int slice) { return Silu(Slice::of(gates, slice) + gate_bias).value; });
    const Sums value_sums = product(Along(weights.value), Along(boxes.first));
    Slice values[kSlices];
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) values[slice] = Slice::of(value_sums, slice) + value_bias;
    worker.sync_for_products();
    const Sums mixed = product(Down(boxes.second), Along(weights.mix));
    by_channels.fill(boxes.first,
                     [&](int slice) { return multiply_add(values[slice], Slice::of(mixed, slice), values[slice]); });
    worker.sync_for_products();
    const Sums change = product(Along(weights.out), Along(boxes.first));
    by_channels.fill(boxes.second, [&](int slice) { return Slice::of(change, slice) + out_bias; });
    worker.sync();
    by_rows.write_sum(y, rows_of(tile, x), input, boxes.second);
  }
}

struct BackwardBoxes {
  Box input, output_error, normed, silu;
  Box gated;  ///< Later the normed input's error.
  Box value_error, mixed_error;
  Box gate_error;  ///< First the slope of silu.
};
using BackwardStorage = Storage<BackwardBoxes, 2>;

/// gated = values * (1 + mixed)
struct Inside {
  Slice values[kSlices], mixed[kSlices];
};

struct Tile {
  ByRows::Values x, dy;
};

struct BandTerms {
  Terms norm, in_weights, in_bias, mix, out_weights, out_bias;
};

__global__ void __launch_bounds__(BackwardStorage::kGroups* kWarpgroup, 1)
    band_half_backward_kernel(HalfErrors errors, BandHalf half, BandTerms terms) {
  extern __shared__ Box memory[];
  auto& shared = *reinterpret_cast<BackwardStorage*>(memory);
  const Weights& weights = shared.weights;
  const Worker worker;
  const ByRows by_rows(worker, shared.norm);
  const ByChannels by_channels(worker);
  BackwardBoxes& boxes = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.load(half);
  const Slice value_bias = by_channels.own(half.in_bias.floats());
  const Slice gate_bias = by_channels.own(half.in_bias.floats() + kWidth);

  struct {
    Sums value, gate, mix, out;
    ChannelTotals value_bias, gate_bias, out_bias;
    Floats norm;
  } gradients{};

  const auto read_tile = [&](int tile) {
    by_rows.prefetch_rows(errors.x, (tile + Worker::count()) * kTileRows);
    by_rows.prefetch_rows(errors.dy, (tile + Worker::count()) * kTileRows);
    return Tile{by_rows.read(errors.x, rows_of(tile, errors.x)), by_rows.read(errors.dy, rows_of(tile, errors.x))};
  };

  const auto recompute = [&] {
    const Sums gates = product(Along(weights.gate), Along(boxes.normed));
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      const Silu silu(Slice::of(gates, slice) + gate_bias);
      by_channels.store(boxes.silu, slice, silu.value);
      by_channels.store(boxes.gate_error, slice, silu.slope);
    }
    worker.sync_for_products();
    Sums values{};
    values.start_product(Along(weights.value), Along(boxes.normed));
    const Sums mixed = product(Down(boxes.silu), Along(weights.mix));
    values.wait<0>();
    Inside inside;
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      inside.values[slice] = Slice::of(values, slice) + value_bias;
      inside.mixed[slice] = Slice::of(mixed, slice);
    }
    return inside;
  };

  const auto back_through_gate = [&](const Inside& inside) {
    const auto& [values, mixed] = inside;
    const Sums sums = product(Down(weights.out), Along(boxes.output_error));
    by_channels.fill(boxes.gated, [&](int slice) { return multiply_add(values[slice], mixed[slice], values[slice]); });
    by_channels.fill(boxes.mixed_error, [&](int slice) { return Slice::of(sums, slice) * values[slice]; });
    gradients.value_bias.add(by_channels.fill(boxes.value_error, [&](int slice) {
      return multiply_add(Slice::of(sums, slice), mixed[slice], Slice::of(sums, slice));
    }));
    worker.sync_for_products();

    Sums silu_error{};
    silu_error.start_product(Down(boxes.mixed_error), Down(weights.mix));
    gradients.mix.start_product(Along(boxes.mixed_error), Along(boxes.silu));
    gradients.out.start_product(Down(boxes.output_error), Down(boxes.gated));
    gradients.out_bias.add(by_channels.sum_of_slices(boxes.output_error));
    finish(silu_error, gradients.mix, gradients.out);
    gradients.gate_bias.add(by_channels.fill(boxes.gate_error, [&](int slice) {
      return Slice::of(silu_error, slice) * by_channels.load(boxes.gate_error, slice);
    }));
    worker.sync_for_products();
  };

  auto next = read_tile(worker.index());
  for (int tile = worker.index(); tile * kTileRows < errors.x.rows; tile += Worker::count()) {
    by_rows.store(boxes.input, next.x);
    by_rows.store(boxes.output_error, next.dy);
    by_rows.store_normed(boxes.normed, next.x);
    worker.sync_for_products();
    back_through_gate(recompute());

    next = read_tile(tile + Worker::count());  // It arrives while this tile is finished.
    Sums normed_error{};
    normed_error.start_product(Down(weights.value), Along(boxes.value_error));
    normed_error.start_product(Down(weights.gate), Along(boxes.gate_error));
    gradients.value.start_product(Down(boxes.value_error), Down(boxes.normed));
    gradients.gate.start_product(Down(boxes.gate_error), Down(boxes.normed));
    finish(normed_error, gradients.value, gradients.gate);
    by_channels.fill(boxes.gated, [&](int slice) { return Slice::of(normed_error, slice); });
    worker.sync();
    by_rows.write_input_error(errors.dx, rows_of(tile, errors.x), by_rows.load(boxes.input),
                              by_rows.load(boxes.output_error), boxes.gated, gradients.norm);
  }

  const int term = worker.index();
  by_rows.write_totals(gradients.norm, terms.norm.term(term * kWarpsInGroup + worker.warp));
  by_channels.write(gradients.value, terms.in_weights.term(term), kWidth);
  by_channels.write(gradients.gate, terms.in_weights.term(term) + kWidth * kWidth, kWidth);
  by_channels.write(gradients.out, terms.out_weights.term(term), kWidth);
  by_channels.write(gradients.value_bias, terms.in_bias.term(term));
  by_channels.write(gradients.gate_bias, terms.in_bias.term(term) + kWidth);
  by_channels.write(gradients.out_bias, terms.out_bias.term(term));
  // Each frame's square on the diagonal is a term of its own.
  gradients.mix.for_each_pair([&](int warp_row, int col, float2 pair) {
    const int row = worker.warp * Sums::kWarpRows + warp_row;
    if (row / kBands != col / kBands) return;
    *reinterpret_cast<float2*>(terms.mix.term(2 * term) + row * kBands + col % kBands) = pair;
  });
}

}  // namespace

void band_half(const Queue& queue, TensorView x, const BandHalf& half, TensorView y) {
  launch(queue, band_half_kernel,
         launch_shape(queue.card, ForwardStorage::kGroups, divide_up(x.rows, band::kTileRows), sizeof(ForwardStorage)),
         x, half, y);
}

void band_half_backward(const Queue& queue, const HalfErrors& errors, const BandHalf& half, const BandHalf& gradients) {
  const LaunchShape grid = launch_shape(queue.card, BackwardStorage::kGroups, divide_up(errors.x.rows, band::kTileRows),
                                        sizeof(BackwardStorage));
  const int workers = grid.blocks.x * BackwardStorage::kGroups;
  PartialGradients partials(queue);
  const BandTerms terms{partials.add(gradients.norm, workers * kWarpsInGroup),
                        partials.add(gradients.in_weights, workers),
                        partials.add(gradients.in_bias, workers),
                        partials.add(gradients.mix, 2 * workers),
                        partials.add(gradients.out_weights, workers),
                        partials.add(gradients.out_bias, workers)};
  launch(queue, band_half_backward_kernel, grid, errors, half, terms);
  partials.sum();
}

}  // namespace quell::gpu::hopper
