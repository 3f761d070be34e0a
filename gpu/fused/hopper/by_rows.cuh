#pragma once

#include "gpu/fused/hopper/band_tiles.cuh"
#include "gpu/kernels/block_sum.cuh"

namespace quell::gpu::hopper::band {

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

  /// `gains` are the norm's, in shared memory.
  __device__ ByRows(const Worker& worker, const float* gains) : worker_(worker), gains_(gains) {}

  __device__ Values read(const TensorView& tensor, TileRows tile) const {
    Values values{};
    for (int i = 0; i < kRows; ++i) {
      if (row(i) < tile.count) values.rows[i] = at(tensor, tile, i);
    }
    return values;
  }

  /// Asks for 64 consecutive rows that will be read next.
  __device__ void prefetch_rows(const TensorView& tensor, int first) const {
    if (worker_.warp != 0 || first >= tensor.rows || !is_elected()) return;
    prefetch(static_cast<const Bf16*>(tensor.data) + int64_t{first} * kWidth,
             min(kTileRows, tensor.rows - first) * kWidth * sizeof(Bf16));
  }

  __device__ void store(Box& box, const Values& values) const {
    for (int i = 0; i < kRows; ++i) box.chunk(row(i), chunk()) = values.rows[i];
  }

  __device__ Values load(Box& box) const {
    Values values;
    for (int i = 0; i < kRows; ++i) values.rows[i] = box.chunk(row(i), chunk());
    return values;
  }

  __device__ void store_normed(Box& box, const Values& x) const {
    const Floats gain = own_gains();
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
      Chunk sum = change.chunk(row(i), chunk());
      for (int j = 0; j < Box::kChunk / 2; ++j)
        sum.pairs[j] = bits_of(pair_of(sum.pairs[j]) + pair_of(x.rows[i].pairs[j]));
      if (row(i) < tile.count) at(y, tile, i) = sum;
    }
  }

  /// Takes `normed_error` back through the norm, adds the error of the residual path, and writes dx.
  __device__ void write_input_error(const TensorView& to, TileRows tile, const Values& x, const Values& dy,
                                    Box& normed_error, Floats& gain_gradient) const {
    const Floats gain = own_gains();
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
      if (row(i) < tile.count) at(to, tile, i) = narrowed(dx);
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
  __device__ Floats own_gains() const { return reinterpret_cast<const Floats*>(gains_)[chunk()]; }
  __device__ Chunk& at(const TensorView& tensor, TileRows tile, int i) const {
    return static_cast<Chunk*>(
        tensor.data)[int64_t{tile.first + row(0) * tile.step} * kAcross + chunk() + i * kWarp * tile.step];
  }

  __device__ static float row_mean(float sum) {
    for (int distance = 1; distance < kAcross; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
    return sum / kWidth;
  }

  __device__ static float norm_scale(const Floats& values) {
    float squares = 0;
    for (int j = 0; j < Box::kChunk; ++j) squares += values[j] * values[j];
    return rsqrtf(row_mean(squares) + RmsNorm::kEpsilon);
  }

  const Worker& worker_;
  const float* gains_;
};

}  // namespace quell::gpu::hopper::band
