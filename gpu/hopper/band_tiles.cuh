#pragma once

#include <algorithm>

#include "gpu/hopper/instructions.cuh"
#include "gpu/kernels/block_sum.cuh"
#include "nnet/activation.h"
#include "nnet/band/halves.h"

// What the fused halves of a band block of width 64 are built from.
//
// A warpgroup works alone on a tile of 64 rows, and the warpgroups of a block share only the weights. Everything
// between a half's input and its output stays in boxes of shared memory, rows by channels. Threads see a box in two
// ways. By rows, to read and write global memory in whole lines and to take norms. By channels, as the tensor cores
// leave a product whose first operand is the weights: a thread then has two channels only, so that biases, taps and
// the sums for their gradients need few registers.

namespace quell::gpu::hopper::band {

constexpr int kWidth = Box::kSide;
constexpr int kTileRows = Box::kSide;
constexpr int kWarpsInGroup = kWarpgroup / kWarp;

using Sums = Accumulator<kWidth>;
using Floats = Group<float, Box::kChunk>;
using Chunk = Group<Bf16, Box::kChunk>;
/// Operands whose sum runs along a box's rows, over the channels, or down them.
using Along = Operand<false>;
using Down = Operand<true>;

/// A thread's place in its warpgroup, and that warpgroup's place in the grid.
struct Worker {
  int lane = threadIdx.x % kWarp;
  int warp = warp_index() % kWarpsInGroup;
  int group = warp_index() / kWarpsInGroup;

  __device__ int index() const { return blockIdx.x * (blockDim.x / kWarpgroup) + group; }
  __device__ static int count() { return gridDim.x * (blockDim.x / kWarpgroup); }

  /// Waits for the warpgroup. What it wrote may then be read, also by products, and what its finished products read
  /// may be overwritten.
  __device__ void sync() const {
    show_to_tensor_cores();
    meet<kWarpgroup>(1 + group);
  }
};

template <bool ASumsDown, bool BSumsDown>
__device__ void add_product(Sums& sums, Operand<ASumsDown> a, Operand<BSumsDown> b) {
  sums.start_product(a, b);
  sums.wait<0>();
}

template <bool ASumsDown, bool BSumsDown>
__device__ Sums product(Operand<ASumsDown> a, Operand<BSumsDown> b) {
  Sums sums{};
  add_product(sums, a, b);
  return sums;
}

/// By the whole block: the square of a bf16 matrix that starts at `row`, `col`.
__device__ inline void load_weights(Box& box, const TensorView& weights, int row, int col) {
  constexpr int kAcross = kWidth / Box::kChunk;
  for (int i = threadIdx.x; i < kTileRows * kAcross; i += blockDim.x) {
    box.chunk(i / kAcross, i % kAcross) =
        group_at<Bf16, Box::kChunk>(weights, row + i / kAcross, col + i % kAcross * Box::kChunk);
  }
}

/// The view by channels. Each warp has 16 channels to itself, which come in four slices of 16 rows; a thread holds
/// four rows of two channels of each slice.
class ByChannels {
 public:
  static constexpr int kSlices = 4;

  __device__ explicit ByChannels(const Worker& worker) : worker_(worker) {}

  /// Which of the thread's two channels the `i`th value of a slice belongs to.
  __device__ static constexpr int side_of(int i) { return i / 2 % 2; }
  __device__ int channel(int side) const { return worker_.warp * 16 + side * 8 + worker_.lane / 4; }

  __device__ static Floats slice_of(const Sums& sums, int slice) {
    Floats values;
    for (int i = 0; i < 8; ++i) values[i] = sums.values[8 * slice + i];
    return values;
  }

  /// `first_row` counts through `Boxes` neighbouring boxes, and goes round.
  template <int Boxes = 1>
  __device__ Floats load(const Box* boxes, int first_row) const {
    Chunk chunk;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(chunk.pairs[0]), "=r"(chunk.pairs[1]), "=r"(chunk.pairs[2]), "=r"(chunk.pairs[3])
                 : "r"(address<Boxes>(boxes, first_row))
                 : "memory");
    return widened(chunk);
  }

  __device__ void store(Box& box, int slice, const Floats& values) const {
    const Chunk chunk = narrowed(values);
    asm volatile(
        "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address<1>(&box, 16 * slice)),
        "r"(chunk.pairs[0]), "r"(chunk.pairs[1]), "r"(chunk.pairs[2]), "r"(chunk.pairs[3])
        : "memory");
  }

  /// Stores `make(value, side)` for each of the sums.
  template <class Make>
  __device__ void store(Box& box, const Sums& sums, Make make) const {
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      Floats values = slice_of(sums, slice);
      for (int i = 0; i < 8; ++i) values[i] = make(values[i], side_of(i));
      store(box, slice, values);
    }
  }

  __device__ void clear(Box& box) const {
    for (int slice = 0; slice < kSlices; ++slice) store(box, slice, {});
  }

  __device__ static void add_to(float (&totals)[2], const Floats& values) {
    for (int i = 0; i < 8; ++i) totals[side_of(i)] += values[i];
  }

  __device__ void add_to(float (&totals)[2], const Box& box) const {
    for (int slice = 0; slice < kSlices; ++slice) add_to(totals, load(&box, 16 * slice));
  }

  /// Writes the warpgroup's total for each channel.
  __device__ void write_totals(const float (&totals)[2], float* to) const {
    for (int side = 0; side < 2; ++side) {
      float total = totals[side] + __shfl_xor_sync(~0U, totals[side], 1);
      total += __shfl_xor_sync(~0U, total, 2);
      if (worker_.lane % 4 == 0) to[channel(side)] = total;
    }
  }

  __device__ void write_sums(const Sums& sums, float* to, int stride) const {
    sums.for_each_pair([&](int row, int col, float2 pair) {
      *reinterpret_cast<float2*>(to + (worker_.warp * Sums::kWarpRows + row) * stride + col) = pair;
    });
  }

 private:
  template <int Boxes>
  __device__ uint32_t address(const Box* boxes, int first_row) const {
    const int row = (first_row + worker_.lane / 16 * 8 + worker_.lane % 8) & (Boxes * kTileRows - 1);
    const int chunk = worker_.warp * 2 + worker_.lane / 8 % 2;
    return shared_address(boxes) + (row * 8 + (chunk ^ (row & 7))) * sizeof(Chunk);
  }

  const Worker& worker_;
};

/// Which rows of the activations make a tile. The tile's rows from `count` on are zeros.
struct TileRows {
  int first, step, count;
};

/// The view by rows. Eight threads share a row, and each has the same eight channels of four rows.
class ByRows {
 public:
  static constexpr int kRows = 4;
  struct Values {
    Chunk rows[kRows];
  };

  __device__ explicit ByRows(const Worker& worker) : worker_(worker) {}

  __device__ Values read(const TensorView& tensor, TileRows tile) const {
    Values values{};
    for (int i = 0; i < kRows; ++i) {
      if (row(i) < tile.count) values.rows[i] = at(tensor, tile, i);
    }
    return values;
  }

  __device__ void prefetch(const TensorView& tensor, TileRows tile) const {
    const int i = chunk();
    if (i < kRows && row(i) < tile.count) prefetch_line(&at(tensor, tile, i));
  }

  __device__ void store(Box& box, const Values& values) const {
    for (int i = 0; i < kRows; ++i) box.chunk(row(i), chunk()) = values.rows[i];
  }

  __device__ Values load(Box& box) const {
    Values values;
    for (int i = 0; i < kRows; ++i) values.rows[i] = box.chunk(row(i), chunk());
    return values;
  }

  __device__ void store_normed(Box& box, const Values& x, const TensorView& gains) const {
    const Floats gain = own(gains);
    for (int i = 0; i < kRows; ++i) {
      Floats values = widened(x.rows[i]);
      const float scale = norm_scale(values);
      for (int j = 0; j < Box::kChunk; ++j) values[j] *= scale * gain[j];
      box.chunk(row(i), chunk()) = narrowed(values);
    }
  }

  /// y = x + change
  __device__ void write_sum(const TensorView& y, TileRows tile, const Values& x, Box& change) const {
    for (int i = 0; i < kRows; ++i) {
      Floats values = widened(x.rows[i]);
      const Floats added = widened(change.chunk(row(i), chunk()));
      for (int j = 0; j < Box::kChunk; ++j) values[j] += added[j];
      if (row(i) < tile.count) at(y, tile, i) = narrowed(values);
    }
  }

  /// Takes `normed_error` back through the norm, adds the error of the residual path, and writes dx.
  __device__ void write_input_error(const HalfErrors& errors, TileRows tile, const TensorView& gains, Box& normed_error,
                                    Floats& gain_gradient) const {
    const Values x = read(errors.x, tile);
    const Values dy = read(errors.dy, tile);
    const Floats gain = own(gains);
    for (int i = 0; i < kRows; ++i) {
      Floats unit = widened(x.rows[i]);
      Floats error = widened(normed_error.chunk(row(i), chunk()));
      const float scale = norm_scale(unit);
      float along = 0;
      for (int j = 0; j < Box::kChunk; ++j) {
        unit[j] *= scale;
        gain_gradient[j] += error[j] * unit[j];
        error[j] *= gain[j];
        along += error[j] * unit[j];
      }
      along = row_mean(along);
      Floats dx = widened(dy.rows[i]);
      for (int j = 0; j < Box::kChunk; ++j) dx[j] += scale * (error[j] - along * unit[j]);
      if (row(i) < tile.count) at(errors.dx, tile, i) = narrowed(dx);
    }
  }

  /// Writes this warp's total for each channel.
  __device__ void write_totals(Floats totals, float* to) const {
    for (int j = 0; j < Box::kChunk; ++j) totals[j] = warp_sum(totals[j], kAcross);
    if (worker_.lane < kAcross) reinterpret_cast<Floats*>(to)[chunk()] = totals;
  }

 private:
  static constexpr int kAcross = kWidth / Box::kChunk;

  __device__ int row(int i) const { return (worker_.warp * kRows + i) * (kWarp / kAcross) + worker_.lane / kAcross; }
  __device__ int chunk() const { return worker_.lane % kAcross; }
  __device__ Floats own(const TensorView& vector) const {
    return group_at<float, Box::kChunk>(vector, 0, chunk() * Box::kChunk);
  }
  __device__ Chunk& at(const TensorView& tensor, TileRows tile, int i) const {
    return group_at<Bf16, Box::kChunk>(tensor, tile.first + row(i) * tile.step, chunk() * Box::kChunk);
  }

  __device__ static float row_mean(float sum) {
    for (int distance = 1; distance < kAcross; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
    return sum / kWidth;
  }

  __device__ static float norm_scale(const Floats& values) {
    float squares = 0;
    for (int j = 0; j < Box::kChunk; ++j) squares += values[j] * values[j];
    return rsqrtf(row_mean(squares) + kNormEpsilon);
  }

  const Worker& worker_;
};

/// One block for each multiprocessor, or fewer if there are not `tasks` for all its warpgroups.
inline LaunchShape launch_shape(const Card& card, int groups, int tasks, size_t shared_bytes) {
  return {dim3(std::min(card.multiprocessors, divide_up(tasks, groups))), dim3(groups * kWarpgroup), shared_bytes};
}

}  // namespace quell::gpu::hopper::band
