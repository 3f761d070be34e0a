// A warpgroup takes one band of one clip, 64 frames at a time. The hidden layer is two boxes wide, called its parts,
// and each part is kept in a ring of two tiles, so that the taps can reach into the tile before.

#include "gpu/fused/hopper/by_channels.cuh"
#include "gpu/fused/hopper/by_rows.cuh"
#include "gpu/fused/hopper/layers.h"
#include "gpu/kernels/partial_gradients.h"

namespace quell::gpu::hopper {
namespace {

using namespace band;

constexpr int kParts = 2;
constexpr int kHidden = kParts * kWidth;
using Ring = Box[2];

struct Weights {
  Box in[kParts], out[kParts];
};

struct alignas(16) ChannelWeights {
  float taps[TapsWeights::kTaps][kHidden], tap_bias[kHidden], in_bias[kHidden], norm[kWidth];
};

template <class Boxes, int Groups>
struct Storage {
  static constexpr int kGroups = Groups;
  Weights weights;
  Boxes boxes[Groups];
  ChannelWeights channels;

  __device__ void load(const TapsWeights& layer) {
    for (int part = 0; part < kParts; ++part) {
      load_weights(weights.in[part], layer.in_weights, part * kWidth, 0);
      load_weights(weights.out[part], layer.out_weights, 0, part * kWidth);
    }
    if (const int channel = threadIdx.x; channel < kHidden) {
      for (int tap = 0; tap < TapsWeights::kTaps; ++tap) channels.taps[tap][channel] = layer.taps.floats(tap)[channel];
      channels.tap_bias[channel] = layer.tap_bias.floats()[channel];
      channels.in_bias[channel] = layer.in_bias.floats()[channel];
      if (channel < kWidth) channels.norm[channel] = layer.norm.floats()[channel];
    }
    warpgroup::show_writes();
    __syncthreads();
  }
};

/// The tiles of one band of one clip.
struct Series {
  ClipShape shape;
  int index;

  __device__ bool exists() const { return index < shape.clips * kBands; }
  __device__ int tiles() const { return divide_up(shape.frames, kTileRows); }
  __device__ TileRows rows(int tile) const {
    const int frame = tile * kTileRows;
    return {(index / kBands * shape.frames + frame) * kBands + index % kBands, kBands, shape.frames - frame};
  }
  __device__ Series next() const { return {shape, index + Worker::count()}; }

  /// A clip's 32 bands are at work at about the same time, so each prefetches a 32nd of what all will read next.
  __device__ int first_row_to_prefetch(int tile) const {
    const bool goes_on = tile + 1 < tiles();
    const int series = goes_on ? index : next().index;
    return (series / kBands * shape.frames + (goes_on ? tile + 1 : 0) * kTileRows) * kBands +
           series % kBands * kTileRows;
  }
};

/// A thread's share of the weights of one part, and what both passes do with them.
class Part {
 public:
  __device__ Part(const ByChannels& view, const ChannelWeights& weights, int index, int dilation)
      : view_(view), weights_(weights), index_(index), dilation_(dilation) {}

  /// Puts the hidden layer of `tile` into its ring.
  __device__ void store_hidden(const Sums& sums, Ring& hidden, int tile) const {
    const Slice bias = own(weights_.in_bias);
    view_.fill(hidden[tile % 2],
               [&](int slice) { return multiply_add_relu(Slice::of(sums, slice), Slice::of_channels(1, 1), bias); });
    if (tile == 0) view_.clear(hidden[1]);
  }

  __device__ void filter(const Ring& hidden, int tile, Box& filtered) const {
    const Slice taps[] = {own(weights_.taps[0]), own(weights_.taps[1]), own(weights_.taps[2])};
    const Slice bias = own(weights_.tap_bias);
    view_.fill(filtered, [&](int slice) {
      const auto past = [&](int tap) { return view_.load(hidden, tile * kTileRows - distance(tap), slice); };
      return multiply_add_relu(taps[2], past(2), multiply_add(taps[1], past(1), multiply_add(taps[0], past(0), bias)));
    });
  }

  struct Gradients {
    Sums in_weights, out_weights;
    ChannelTotals in_bias, taps[TapsWeights::kTaps], tap_bias;
  };

  /// Replaces the hidden layer of `tile` by its error, given the filter's error in that tile and the next.
  __device__ void filter_backward(const Ring& flow, int tile, Box& hidden, Gradients& gradients) const {
    const Slice taps[] = {own(weights_.taps[0]), own(weights_.taps[1]), own(weights_.taps[2])};
    Slice tap_sums[TapsWeights::kTaps] = {};
    gradients.in_bias.add(view_.fill(hidden, [&](int slice) {
      const Slice values = view_.load(hidden, slice);
      Slice error{};
      for (int tap = 0; tap < TapsWeights::kTaps; ++tap) {
        const Slice later = view_.load(flow, tile * kTileRows + distance(tap), slice);
        error = multiply_add(taps[tap], later, error);
        tap_sums[tap] = multiply_add(values, later, tap_sums[tap]);
      }
      return relu_backward(error, values);
    }));
    for (int tap = 0; tap < TapsWeights::kTaps; ++tap) gradients.taps[tap].add(tap_sums[tap]);
  }

 private:
  __device__ int distance(int tap) const { return (TapsWeights::kTaps - 1 - tap) * dilation_; }
  __device__ Slice own(const float* values) const { return view_.own(values + index_ * kWidth); }

  const ByChannels& view_;
  const ChannelWeights& weights_;
  int index_, dilation_;
};

struct ForwardBoxes {
  Box filtered[kParts];  ///< The first holds the normed input until then.
  Ring hidden[kParts];
};
using ForwardStorage = Storage<ForwardBoxes, 4>;

__global__ void __launch_bounds__(ForwardStorage::kGroups* kWarpgroup, 1)
    taps_kernel(TensorView x, TapsWeights layer, ClipShape shape, TensorView y) {
  extern __shared__ Box memory[];
  auto& shared = *reinterpret_cast<ForwardStorage*>(memory);
  const Worker worker;
  const ByRows by_rows(worker, shared.channels.norm);
  const ByChannels by_channels(worker);
  const Part parts[] = {{by_channels, shared.channels, 0, layer.dilation},
                        {by_channels, shared.channels, 1, layer.dilation}};
  auto& [filtered, hidden] = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.load(layer);
  const Slice bias = by_channels.own(layer.out_bias.floats());

  for (Series series{shape, worker.index()}; series.exists(); series = series.next()) {
    ByRows::Values next = by_rows.read(x, series.rows(0));
    for (int tile = 0; tile < series.tiles(); ++tile) {
      const ByRows::Values input = next;
      by_rows.prefetch_rows(x, series.first_row_to_prefetch(tile));
      by_rows.store_normed(filtered[0], input);
      worker.sync_for_products();
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        parts[part].store_hidden(product(Along(shared.weights.in[part]), Along(filtered[0])), hidden[part], tile);
      }
      worker.sync();
#pragma unroll
      for (int part = 0; part < kParts; ++part) parts[part].filter(hidden[part], tile, filtered[part]);
      worker.sync_for_products();
      next = by_rows.read(x, series.rows(tile + 1));  // It arrives while this tile is finished.
      Sums sums{};
      sums.start_product(Along(shared.weights.out[0]), Along(filtered[0]));
      add_product(sums, Along(shared.weights.out[1]), Along(filtered[1]));
      Box& change = hidden[0][(tile + 1) % 2];  // The taps are done with the tile before.
      by_channels.fill(change, [&](int slice) { return Slice::of(sums, slice) + bias; });
      worker.sync();
      by_rows.write_sum(y, series.rows(tile), input, change);
    }
  }
}

struct BackwardBoxes {
  Box error;  ///< dy, and later the normed input's error.
  Ring normed;
  Ring hidden[kParts];    ///< The hidden layer, and later its error.
  Ring filtered[kParts];  ///< The filter's output, and later its error.
};
using BackwardStorage = Storage<BackwardBoxes, 2>;

struct TapsTerms {
  Terms norm, in_weights, in_bias, taps, tap_bias, out_weights, out_bias;
};

/// The taps bring errors back from later frames, so each round goes down to the filter for one tile, and from there
/// to the input for the tile before.
__global__ void __launch_bounds__(BackwardStorage::kGroups* kWarpgroup, 1)
    taps_backward_kernel(LayerFlow flow, TapsWeights layer, ClipShape shape, TapsTerms terms) {
  extern __shared__ Box memory[];
  auto& shared = *reinterpret_cast<BackwardStorage*>(memory);
  const Weights& weights = shared.weights;
  const Worker worker;
  const ByRows by_rows(worker, shared.channels.norm);
  const ByChannels by_channels(worker);
  const Part parts[] = {{by_channels, shared.channels, 0, layer.dilation},
                        {by_channels, shared.channels, 1, layer.dilation}};
  BackwardBoxes& boxes = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.load(layer);

  Part::Gradients gradients[kParts] = {};
  Floats norm_gradient{};
  ChannelTotals out_bias_gradient{};

  const auto down_to_filter = [&](const Series& series, int tile) {
    const int slot = tile % 2;
    const ByRows::Values input = by_rows.read(flow.x, series.rows(tile));
    by_rows.store(boxes.error, by_rows.read(flow.dy, series.rows(tile)));
    by_rows.prefetch_rows(flow.x, series.first_row_to_prefetch(tile));
    by_rows.prefetch_rows(flow.dy, series.first_row_to_prefetch(tile));
    by_rows.store_normed(boxes.normed[slot], input);
    worker.sync_for_products();
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      parts[part].store_hidden(product(Along(weights.in[part]), Along(boxes.normed[slot])), boxes.hidden[part], tile);
      __syncwarp();
      parts[part].filter(boxes.hidden[part], tile, boxes.filtered[part][slot]);
    }
    worker.sync_for_products();
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      gradients[part].out_weights.start_product(Down(boxes.error), Down(boxes.filtered[part][slot]));
    }
    out_bias_gradient.add(by_channels.sum_of_slices(boxes.error));
    for (auto& of_part : gradients) of_part.out_weights.wait<0>();
    worker.sync();
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      const Sums sums = product(Down(weights.out[part]), Along(boxes.error));
      Box& filtered = boxes.filtered[part][slot];
      gradients[part].tap_bias.add(by_channels.fill(filtered, [&](int slice) {
        return relu_backward(Slice::of(sums, slice), by_channels.load(filtered, slice));
      }));
    }
  };

  const auto down_to_input = [&](const Series& series, int tile) {
    const int slot = tile % 2;
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      parts[part].filter_backward(boxes.filtered[part], tile, boxes.hidden[part][slot], gradients[part]);
    }
    worker.sync_for_products();
    // Shared memory has no room to keep these, so they come from the cache again while the products run.
    const ByRows::Values input = by_rows.read(flow.x, series.rows(tile));
    const ByRows::Values output_error = by_rows.read(flow.dy, series.rows(tile));
    Sums sums{};
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      sums.start_product(Down(weights.in[part]), Along(boxes.hidden[part][slot]));
      gradients[part].in_weights.start_product(Down(boxes.hidden[part][slot]), Down(boxes.normed[slot]));
    }
    sums.wait<0>();
    for (auto& of_part : gradients) of_part.in_weights.wait<0>();
    by_channels.fill(boxes.error, [&](int slice) { return Slice::of(sums, slice); });
    worker.sync();
    by_rows.write_input_error(flow.dx, series.rows(tile), input, output_error, boxes.error, norm_gradient);
  };

  for (Series series{shape, worker.index()}; series.exists(); series = series.next()) {
    for (int tile = 0; tile <= series.tiles(); ++tile) {
      if (tile < series.tiles()) {
        down_to_filter(series, tile);
      } else {
        for (Ring& ring : boxes.filtered) by_channels.clear(ring[tile % 2]);
      }
      __syncwarp();
      if (tile > 0) {
        down_to_input(series, tile - 1);
      } else {
        worker.sync();
      }
    }
  }

  const int term = worker.index();
  by_rows.write_totals(norm_gradient, terms.norm.term(term * kWarpsInGroup + worker.warp));
  by_channels.write(out_bias_gradient, terms.out_bias.term(term));
#pragma unroll
  for (int part = 0; part < kParts; ++part) {
    const int first = part * kWidth;
    by_channels.write(gradients[part].in_weights, terms.in_weights.term(term) + first * kWidth, kWidth);
    by_channels.write(gradients[part].out_weights, terms.out_weights.term(term) + first, kHidden);
    by_channels.write(gradients[part].in_bias, terms.in_bias.term(term) + first);
    by_channels.write(gradients[part].tap_bias, terms.tap_bias.term(term) + first);
    for (int tap = 0; tap < TapsWeights::kTaps; ++tap) {
      by_channels.write(gradients[part].taps[tap], terms.taps.term(term) + tap * kHidden + first);
    }
  }
}

}  // namespace

void taps(const Queue& queue, TensorView x, const TapsWeights& layer, ClipShape shape, TensorView y) {
  launch(queue, taps_kernel,
         launch_shape(queue.card, ForwardStorage::kGroups, shape.clips * kBands, sizeof(ForwardStorage)), x, layer,
         shape, y);
}

void taps_backward(const Queue& queue, const LayerFlow& flow, const TapsWeights& layer, ClipShape shape,
                   const TapsWeights& gradients) {
  const LaunchShape grid =
      launch_shape(queue.card, BackwardStorage::kGroups, shape.clips * kBands, sizeof(BackwardStorage));
  const int workers = grid.blocks.x * BackwardStorage::kGroups;
  PartialGradients partials(queue);
  const TapsTerms terms{partials.add(gradients.norm, workers * kWarpsInGroup),
                        partials.add(gradients.in_weights, workers),
                        partials.add(gradients.in_bias, workers),
                        partials.add(gradients.taps, workers),
                        partials.add(gradients.tap_bias, workers),
                        partials.add(gradients.out_weights, workers),
                        partials.add(gradients.out_bias, workers)};
  launch(queue, taps_backward_kernel, grid, flow, layer, shape, terms);
  partials.sum();
}

}  // namespace quell::gpu::hopper
