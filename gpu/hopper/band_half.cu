// A warpgroup takes two frames at a time. The mix across bands is then one more product, by a matrix that has the
// mix twice on its diagonal.

#include "gpu/hopper/band_tiles.cuh"
#include "gpu/hopper/fused_halves.h"
#include "gpu/hopper/partial_gradients.h"

namespace quell::gpu::hopper {
namespace {

using namespace band;

struct Weights {
  Box value, gate, mix, out;  ///< The first two are the halves of the input layer, which give a and b.

  __device__ void load(const BandHalf& half) {
    load_weights(value, half.in_weights, 0, 0);
    load_weights(gate, half.in_weights, kWidth, 0);
    load_weights(out, half.out_weights, 0, 0);
    constexpr int kAcross = kTileRows / Box::kChunk;
    for (int i = threadIdx.x; i < kTileRows * kAcross; i += blockDim.x) {
      const int row = i / kAcross;
      const int col = i % kAcross * Box::kChunk;
      mix.chunk(row, i % kAcross) =
          row / kBands == col / kBands ? group_at<Bf16, Box::kChunk>(half.mix, row % kBands, col % kBands) : Chunk{};
    }
    show_to_tensor_cores();
    __syncthreads();
  }
};

template <class Boxes, int Groups>
struct Storage {
  static constexpr int kGroups = Groups;
  Weights weights;
  Boxes boxes[Groups];
};

/// Those of a thread's two channels.
struct Biases {
  float value[2], gate[2], out[2];

  __device__ Biases(const BandHalf& half, const ByChannels& view) {
    for (int side = 0; side < 2; ++side) {
      value[side] = half.in_bias.floats()[view.channel(side)];
      gate[side] = half.in_bias.floats()[kWidth + view.channel(side)];
      out[side] = half.out_bias.floats()[view.channel(side)];
    }
  }
};

__device__ TileRows rows_of(int tile, const TensorView& x) { return {tile * kTileRows, 1, x.rows - tile * kTileRows}; }

struct ForwardBoxes {
  Box input;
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
  const ByRows by_rows(worker);
  const ByChannels by_channels(worker);
  ForwardBoxes& boxes = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.weights.load(half);
  const Biases biases(half, by_channels);

  for (int tile = worker.index(); tile * kTileRows < x.rows; tile += Worker::count()) {
    const ByRows::Values input = by_rows.read(x, rows_of(tile, x));
    by_rows.prefetch(x, rows_of(tile + Worker::count(), x));
    by_rows.store(boxes.input, input);
    by_rows.store_normed(boxes.first, input, half.norm);
    worker.sync();
    by_channels.store(boxes.second, product(Along(weights.gate), Along(boxes.first)), [&](float sum, int side) {
      const float gate = sum + biases.gate[side];
      return gate * activated(Activation::sigmoid, gate);
    });
    Sums gated = product(Along(weights.value), Along(boxes.first));
    worker.sync();
    const Sums mixed = product(Down(boxes.second), Along(weights.mix));
#pragma unroll
    for (int i = 0; i < kTileRows / 2; ++i) {
      gated.values[i] = (gated.values[i] + biases.value[ByChannels::side_of(i)]) * (1 + mixed.values[i]);
    }
    by_channels.store(boxes.first, gated, [](float value, int /*side*/) { return value; });
    worker.sync();
    by_channels.store(boxes.second, product(Along(weights.out), Along(boxes.first)),
                      [&](float sum, int side) { return sum + biases.out[side]; });
    worker.sync();
    by_rows.write_sum(y, rows_of(tile, x), by_rows.load(boxes.input), boxes.second);
  }
}

struct BackwardBoxes {
  Box normed, silu, gated;
  Box error;        ///< dy, then the normed input's error.
  Box value_error;  ///< First the factor 1 + mixed, which gives it.
  Box mixed_error;  ///< First a, likewise.
  Box gate_error;   ///< First the slope of silu, likewise.
};
using BackwardStorage = Storage<BackwardBoxes, 2>;

struct BandTerms {
  Terms norm, in_weights, in_bias, mix, out_weights, out_bias;
};

/// Multiplies what a box holds by `sums`, and adds the result to `totals`.
__device__ void scale_in_place(const ByChannels& view, Box& box, const Sums& sums, float (&totals)[2]) {
#pragma unroll
  for (int slice = 0; slice < ByChannels::kSlices; ++slice) {
    Floats values = view.load(&box, 16 * slice);
    for (int i = 0; i < 8; ++i) values[i] *= sums.values[8 * slice + i];
    ByChannels::add_to(totals, values);
    view.store(box, slice, values);
  }
}

/// The forward pass again, which leaves the backward pass its factors in the boxes of the errors.
__device__ void recompute(const Worker& worker, const ByChannels& view, const Weights& weights, const Biases& biases,
                          BackwardBoxes& boxes) {
  const Sums gates = product(Along(weights.gate), Along(boxes.normed));
#pragma unroll
  for (int slice = 0; slice < ByChannels::kSlices; ++slice) {
    Floats silu = ByChannels::slice_of(gates, slice);
    Floats slope;
    for (int i = 0; i < 8; ++i) {
      const float gate = silu[i] + biases.gate[ByChannels::side_of(i)];
      const float sigmoid = activated(Activation::sigmoid, gate);
      silu[i] = gate * sigmoid;
      slope[i] = sigmoid + silu[i] * (1 - sigmoid);
    }
    view.store(boxes.silu, slice, silu);
    view.store(boxes.gate_error, slice, slope);
  }
  worker.sync();
  Sums values{};
  values.start_product(Along(weights.value), Along(boxes.normed));
  const Sums mixed = product(Down(boxes.silu), Along(weights.mix));
  values.wait<0>();
#pragma unroll
  for (int slice = 0; slice < ByChannels::kSlices; ++slice) {
    Floats value = ByChannels::slice_of(values, slice);
    Floats factor = ByChannels::slice_of(mixed, slice);
    Floats gated;
    for (int i = 0; i < 8; ++i) {
      value[i] += biases.value[ByChannels::side_of(i)];
      factor[i] += 1;
      gated[i] = value[i] * factor[i];
    }
    view.store(boxes.gated, slice, gated);
    view.store(boxes.value_error, slice, factor);
    view.store(boxes.mixed_error, slice, value);
  }
}

__global__ void __launch_bounds__(BackwardStorage::kGroups* kWarpgroup, 1)
    band_half_backward_kernel(HalfErrors errors, BandHalf half, BandTerms terms) {
  extern __shared__ Box memory[];
  auto& shared = *reinterpret_cast<BackwardStorage*>(memory);
  const Weights& weights = shared.weights;
  const Worker worker;
  const ByRows by_rows(worker);
  const ByChannels by_channels(worker);
  BackwardBoxes& boxes = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.weights.load(half);
  const Biases biases(half, by_channels);

  struct {
    Sums value, gate, mix, out;
    float value_bias[2], gate_bias[2], out_bias[2];
    Floats norm;
  } gradients{};

  for (int tile = worker.index(); tile * kTileRows < errors.x.rows; tile += Worker::count()) {
    const TileRows rows = rows_of(tile, errors.x);
    const ByRows::Values input = by_rows.read(errors.x, rows);
    by_rows.store(boxes.error, by_rows.read(errors.dy, rows));
    by_rows.prefetch(errors.x, rows_of(tile + Worker::count(), errors.x));
    by_rows.prefetch(errors.dy, rows_of(tile + Worker::count(), errors.x));
    by_rows.store_normed(boxes.normed, input, half.norm);
    worker.sync();
    recompute(worker, by_channels, weights, biases, boxes);
    by_channels.add_to(gradients.out_bias, boxes.error);
    __syncwarp();

    const Sums gated_error = product(Down(weights.out), Along(boxes.error));
    float unused[2] = {};
    scale_in_place(by_channels, boxes.value_error, gated_error, gradients.value_bias);
    scale_in_place(by_channels, boxes.mixed_error, gated_error, unused);
    worker.sync();

    Sums silu_error{};
    silu_error.start_product(Down(boxes.mixed_error), Down(weights.mix));
    gradients.mix.start_product(Along(boxes.mixed_error), Along(boxes.silu));
    gradients.out.start_product(Down(boxes.error), Down(boxes.gated));
    silu_error.wait<0>();
    gradients.mix.wait<0>();
    gradients.out.wait<0>();
    scale_in_place(by_channels, boxes.gate_error, silu_error, gradients.gate_bias);
    worker.sync();

    Sums normed_error{};
    normed_error.start_product(Down(weights.value), Along(boxes.value_error));
    normed_error.start_product(Down(weights.gate), Along(boxes.gate_error));
    gradients.value.start_product(Down(boxes.value_error), Down(boxes.normed));
    gradients.gate.start_product(Down(boxes.gate_error), Down(boxes.normed));
    normed_error.wait<0>();
    gradients.value.wait<0>();
    gradients.gate.wait<0>();
    by_channels.store(boxes.error, normed_error, [](float sum, int /*side*/) { return sum; });
    worker.sync();
    by_rows.write_input_error(errors, rows, half.norm, boxes.error, gradients.norm);
  }

  const int term = worker.index();
  by_rows.write_totals(gradients.norm, terms.norm.term(term * kWarpsInGroup + worker.warp));
  by_channels.write_sums(gradients.value, terms.in_weights.term(term), kWidth);
  by_channels.write_sums(gradients.gate, terms.in_weights.term(term) + kWidth * kWidth, kWidth);
  by_channels.write_sums(gradients.out, terms.out_weights.term(term), kWidth);
  by_channels.write_totals(gradients.value_bias, terms.in_bias.term(term));
  by_channels.write_totals(gradients.gate_bias, terms.in_bias.term(term) + kWidth);
  by_channels.write_totals(gradients.out_bias, terms.out_bias.term(term));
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
