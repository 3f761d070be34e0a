// A warpgroup takes one band of one clip, 64 frames at a time. The hidden layer is two boxes wide, called its parts,
// and each part is kept in a ring of two tiles, so that the taps can reach into the tile before.

#include "gpu/hopper/band_tiles.cuh"
#include "gpu/hopper/fused_halves.h"
#include "gpu/hopper/partial_gradients.h"

namespace quell::gpu::hopper {
namespace {

using namespace band;

constexpr int kParts = 2;
constexpr int kHidden = kParts * kWidth;
using Ring = Box[2];

struct Weights {
  Box in[kParts], out[kParts];
};

struct ChannelWeights {
  float taps[kTaps][kHidden], tap_bias[kHidden], in_bias[kHidden];
};

template <class Boxes, int Groups>
struct Storage {
  static constexpr int kGroups = Groups;
  Weights weights;
  Boxes boxes[Groups];
  ChannelWeights channels;

  __device__ void load(const TimeHalf& half) {
    for (int part = 0; part < kParts; ++part) {
      load_weights(weights.in[part], half.in_weights, part * kWidth, 0);
      load_weights(weights.out[part], half.out_weights, 0, part * kWidth);
    }
    if (const int channel = threadIdx.x; channel < kHidden) {
      for (int tap = 0; tap < kTaps; ++tap) channels.taps[tap][channel] = half.taps.floats(tap)[channel];
      channels.tap_bias[channel] = half.tap_bias.floats()[channel];
      channels.in_bias[channel] = half.in_bias.floats()[channel];
    }
    show_to_tensor_cores();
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
    return {(index / kBands * shape.frames + frame) * kBands + index % kBands, kBands,
            exists() ? shape.frames - frame : 0};
  }
  __device__ Series next() const { return {shape, index + Worker::count()}; }
  __device__ TileRows rows_after(int tile) const { return tile + 1 < tiles() ? rows(tile + 1) : next().rows(0); }
};

/// A thread's share of the weights of one part, and what both passes do with them.
class Part {
 public:
  __device__ Part(const ByChannels& view, const ChannelWeights& weights, int index, int dilation)
      : view_(view), weights_(weights), index_(index), dilation_(dilation) {}

  /// The hidden layer of `tile`, into its ring.
  __device__ void find_hidden(const Box& in_weights, const Box& normed, Ring& hidden, int tile) const {
    const float bias[] = {own(weights_.in_bias, 0), own(weights_.in_bias, 1)};
    view_.store(hidden[tile % 2], product(Along(in_weights), Along(normed)),
                [&](float sum, int side) { return activated(Activation::relu, sum + bias[side]); });
    if (tile == 0) view_.clear(hidden[1]);
  }

  __device__ void filter(const Ring& hidden, int tile, Box& filtered) const {
    const Taps taps = own_taps();
    const float bias[] = {own(weights_.tap_bias, 0), own(weights_.tap_bias, 1)};
#pragma unroll
    for (int slice = 0; slice < ByChannels::kSlices; ++slice) {
      Floats sums;
      for (int i = 0; i < 8; ++i) sums[i] = bias[ByChannels::side_of(i)];
      for (int tap = 0; tap < kTaps; ++tap) {
        const Floats past = view_.load<2>(hidden, tile * kTileRows + 16 * slice - distance(tap));
        for (int i = 0; i < 8; ++i) sums[i] += taps.of[tap][ByChannels::side_of(i)] * past[i];
      }
      for (int i = 0; i < 8; ++i) sums[i] = activated(Activation::relu, sums[i]);
      view_.store(filtered, slice, sums);
    }
  }

  struct Gradients {
    Sums in_weights, out_weights;
    float in_bias[2], taps[kTaps][2], tap_bias[2];
  };

  /// Replaces the hidden layer of `tile` by its error, given the filter's error in that tile and the next.
  __device__ void filter_backward(const Ring& errors, int tile, Box& hidden, Gradients& gradients) const {
    const Taps taps = own_taps();
#pragma unroll
    for (int slice = 0; slice < ByChannels::kSlices; ++slice) {
      const Floats values = view_.load(&hidden, 16 * slice);
      Floats error{};
      for (int tap = 0; tap < kTaps; ++tap) {
        const Floats later = view_.load<2>(errors, tile * kTileRows + 16 * slice + distance(tap));
        if (tap == kTaps - 1) ByChannels::add_to(gradients.tap_bias, later);
        for (int i = 0; i < 8; ++i) {
          error[i] += taps.of[tap][ByChannels::side_of(i)] * later[i];
          gradients.taps[tap][ByChannels::side_of(i)] += values[i] * later[i];
        }
      }
      for (int i = 0; i < 8; ++i) error[i] = values[i] > 0 ? error[i] : 0;
      ByChannels::add_to(gradients.in_bias, error);
      view_.store(hidden, slice, error);
    }
  }

 private:
  struct Taps {
    float of[kTaps][2];
  };

  __device__ int distance(int tap) const { return (kTaps - 1 - tap) * dilation_; }
  __device__ float own(const float* values, int side) const { return values[index_ * kWidth + view_.channel(side)]; }
  __device__ Taps own_taps() const {
    Taps taps;
    for (int tap = 0; tap < kTaps; ++tap) {
      for (int side = 0; side < 2; ++side) taps.of[tap][side] = own(weights_.taps[tap], side);
    }
    return taps;
  }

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
    time_half_kernel(TensorView x, TimeHalf half, ClipShape shape, TensorView y) {
  extern __shared__ Box memory[];
  auto& shared = *reinterpret_cast<ForwardStorage*>(memory);
  const Worker worker;
  const ByRows by_rows(worker);
  const ByChannels by_channels(worker);
  const Part parts[] = {{by_channels, shared.channels, 0, half.dilation},
                        {by_channels, shared.channels, 1, half.dilation}};
  auto& [filtered, hidden] = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.load(half);
  const float bias[] = {half.out_bias.floats()[by_channels.channel(0)], half.out_bias.floats()[by_channels.channel(1)]};

  for (Series series{shape, worker.index()}; series.exists(); series = series.next()) {
    for (int tile = 0; tile < series.tiles(); ++tile) {
      const ByRows::Values input = by_rows.read(x, series.rows(tile));
      by_rows.prefetch(x, series.rows_after(tile));
      by_rows.store_normed(filtered[0], input, half.norm);
      worker.sync();
#pragma unroll
      for (int part = 0; part < kParts; ++part)
        parts[part].find_hidden(shared.weights.in[part], filtered[0], hidden[part], tile);
      worker.sync();
#pragma unroll
      for (int part = 0; part < kParts; ++part) parts[part].filter(hidden[part], tile, filtered[part]);
      worker.sync();
      Sums sums{};
      sums.start_product(Along(shared.weights.out[0]), Along(filtered[0]));
      add_product(sums, Along(shared.weights.out[1]), Along(filtered[1]));
      Box& change = hidden[0][(tile + 1) % 2];  // The taps are done with the tile before.
      by_channels.store(change, sums, [&](float sum, int side) { return sum + bias[side]; });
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

struct TimeTerms {
  Terms norm, in_weights, in_bias, taps, tap_bias, out_weights, out_bias;
};

/// The taps bring errors back from later frames, so each round goes down to the filter for one tile, and from there
/// to the input for the tile before.
__global__ void __launch_bounds__(BackwardStorage::kGroups* kWarpgroup, 1)
    time_half_backward_kernel(HalfErrors errors, TimeHalf half, ClipShape shape, TimeTerms terms) {
  extern __shared__ Box memory[];
  auto& shared = *reinterpret_cast<BackwardStorage*>(memory);
  const Weights& weights = shared.weights;
  const Worker worker;
  const ByRows by_rows(worker);
  const ByChannels by_channels(worker);
  const Part parts[] = {{by_channels, shared.channels, 0, half.dilation},
                        {by_channels, shared.channels, 1, half.dilation}};
  BackwardBoxes& boxes = shared.boxes[worker.group];
  await_earlier_kernels();
  shared.load(half);

  Part::Gradients gradients[kParts] = {};
  Floats norm_gradient{};
  float out_bias_gradient[2] = {};

  const auto down_to_filter = [&](const Series& series, int tile) {
    const int slot = tile % 2;
    const ByRows::Values input = by_rows.read(errors.x, series.rows(tile));
    by_rows.store(boxes.error, by_rows.read(errors.dy, series.rows(tile)));
    by_rows.prefetch(errors.x, series.rows_after(tile));
    by_rows.prefetch(errors.dy, series.rows_after(tile));
    by_rows.store_normed(boxes.normed[slot], input, half.norm);
    worker.sync();
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      parts[part].find_hidden(weights.in[part], boxes.normed[slot], boxes.hidden[part], tile);
      __syncwarp();
      parts[part].filter(boxes.hidden[part], tile, boxes.filtered[part][slot]);
    }
    worker.sync();
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      gradients[part].out_weights.start_product(Down(boxes.error), Down(boxes.filtered[part][slot]));
    }
    by_channels.add_to(out_bias_gradient, boxes.error);
    for (auto& of_part : gradients) of_part.out_weights.wait<0>();
    worker.sync();
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      const Sums sums = product(Down(weights.out[part]), Along(boxes.error));
#pragma unroll
      for (int slice = 0; slice < ByChannels::kSlices; ++slice) {
        Floats error = ByChannels::slice_of(sums, slice);
        const Floats values = by_channels.load(&boxes.filtered[part][slot], 16 * slice);
        for (int i = 0; i < 8; ++i) error[i] = values[i] > 0 ? error[i] : 0;
        by_channels.store(boxes.filtered[part][slot], slice, error);
      }
    }
  };

  const auto down_to_input = [&](const Series& series, int tile) {
    const int slot = tile % 2;
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      parts[part].filter_backward(boxes.filtered[part], tile, boxes.hidden[part][slot], gradients[part]);
    }
    worker.sync();
    Sums sums{};
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      sums.start_product(Down(weights.in[part]), Along(boxes.hidden[part][slot]));
      gradients[part].in_weights.start_product(Down(boxes.hidden[part][slot]), Down(boxes.normed[slot]));
    }
    sums.wait<0>();
    for (auto& of_part : gradients) of_part.in_weights.wait<0>();
    by_channels.store(boxes.error, sums, [](float sum, int /*side*/) { return sum; });
    worker.sync();
    by_rows.write_input_error(errors, series.rows(tile), half.norm, boxes.error, norm_gradient);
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
  by_channels.write_totals(out_bias_gradient, terms.out_bias.term(term));
#pragma unroll
  for (int part = 0; part < kParts; ++part) {
    const int first = part * kWidth;
    by_channels.write_sums(gradients[part].in_weights, terms.in_weights.term(term) + first * kWidth, kWidth);
    by_channels.write_sums(gradients[part].out_weights, terms.out_weights.term(term) + first, kHidden);
    by_channels.write_totals(gradients[part].in_bias, terms.in_bias.term(term) + first);
    by_channels.write_totals(gradients[part].tap_bias, terms.tap_bias.term(term) + first);
    for (int tap = 0; tap < kTaps; ++tap) {
      by_channels.write_totals(gradients[part].taps[tap], terms.taps.term(term) + tap * kHidden + first);
    }
  }
}

}  // namespace

void time_half(const Queue& queue, TensorView x, const TimeHalf& half, ClipShape shape, TensorView y) {
  launch(queue, time_half_kernel,
         launch_shape(queue.card, ForwardStorage::kGroups, shape.clips * kBands, sizeof(ForwardStorage)), x, half,
         shape, y);
}

void time_half_backward(const Queue& queue, const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                        const TimeHalf& gradients) {
  const LaunchShape grid =
      launch_shape(queue.card, BackwardStorage::kGroups, shape.clips * kBands, sizeof(BackwardStorage));
  const int workers = grid.blocks.x * BackwardStorage::kGroups;
  PartialGradients partials(queue);
  const TimeTerms terms{partials.add(gradients.norm, workers * kWarpsInGroup),
                        partials.add(gradients.in_weights, workers),
                        partials.add(gradients.in_bias, workers),
                        partials.add(gradients.taps, workers),
                        partials.add(gradients.tap_bias, workers),
                        partials.add(gradients.out_weights, workers),
                        partials.add(gradients.out_bias, workers)};
  launch(queue, time_half_backward_kernel, grid, errors, half, shape, terms);
  partials.sum();
}

}  // namespace quell::gpu::hopper
